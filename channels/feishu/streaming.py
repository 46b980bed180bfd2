"""CardKit: a card whose text is typed out as it grows."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from channels.feishu import cards
from channels.feishu.api import Api, Json, as_json
from channels.messages import Piece
from channels.notebook import Notebook
from channels.protocol import Refused

STREAM_SECONDS = 570  # Feishu ends a stream after 10 minutes, and may then drop updates without a word
_TEXT_PATH = f"/elements/{cards.STREAMED_ELEMENT}/content"
_RETRY_SECONDS = 2 * 3600
_LARGEST_SEQUENCE = 2**31 - 1


@dataclass(frozen=True)
class Stream:
    card_id: str
    opened_at: float

    def __str__(self) -> str:
        return f"{self.card_id}@{self.opened_at:.3f}"

    @classmethod
    def parse(cls, text: str) -> "Stream":
        card_id, _, opened_at = text.rpartition("@")
        return cls(card_id, float(opened_at))


class Streams:
    def __init__(self, api: Api, notebook: Notebook) -> None:
        self._api = api
        self._notebook = notebook
        self._sequences: dict[str, int] = {}
        self._shown: dict[str, str] = {}  # it stops changing once a draft has outgrown its card
        self._stalled: set[str] = set()

    async def open(self, pieces: Sequence[Piece], uuid: str) -> Stream:
        """The same card on every try: if the first was delivered after all, Feishu drops the second."""
        if uuid and (known := await self._notebook.get(f"stream:{uuid}")):
            return Stream.parse(known)
        opened_at = time.time()
        created = await self._api.call("POST", "/cardkit/v1/cards", _entity(cards.streaming_card(pieces)))
        stream = Stream(created["card_id"], opened_at)
        if uuid:
            await self._notebook.put(f"stream:{uuid}", str(stream), _RETRY_SECONDS)
        return stream

    async def update(self, stream: Stream, pieces: Sequence[Piece]) -> None:
        text = cards.streamed_text(pieces)
        if stream.card_id in self._stalled or self._shown.get(stream.card_id) == text:
            return
        try:
            if time.time() - stream.opened_at < STREAM_SECONDS:
                await self._change(stream, "PUT", _TEXT_PATH, {"content": text})
            else:
                await self.replace(stream, cards.streaming_card(pieces, streaming=False))
        except Refused:
            self._stalled.add(stream.card_id)  # longer text would be refused too, and each try costs quota
        self._shown[stream.card_id] = text

    async def end(self, stream: Stream) -> None:
        with contextlib.suppress(Refused):  # it has ended by itself
            settings = as_json({"config": {"streaming_mode": False}})
            await self._change(stream, "PATCH", "/settings", {"settings": settings})

    async def replace(self, stream: Stream, card: Json) -> None:
        await self._change(stream, "PUT", "", {"card": _entity(card)})

    def forget(self, stream: Stream) -> None:
        self._sequences.pop(stream.card_id, None)
        self._shown.pop(stream.card_id, None)
        self._stalled.discard(stream.card_id)

    async def _change(self, stream: Stream, method: str, path: str, body: Json) -> None:
        # The card's age in milliseconds goes on rising after a restart, with nothing written down.
        age = round((time.time() - stream.opened_at) * 1000)
        sequence = min(max(age, self._sequences.get(stream.card_id, 0) + 1), _LARGEST_SEQUENCE)
        self._sequences[stream.card_id] = sequence
        await self._api.call(
            method, f"/cardkit/v1/cards/{stream.card_id}{path}", body | {"sequence": sequence}
        )


def _entity(card: Json) -> Json:
    return {"type": "card_json", "data": as_json(card)}
