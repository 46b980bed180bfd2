"""CardKit: cards that exist apart from their message, and can stream."""

import json
import time
from dataclasses import dataclass, field

from tests.standins.feishu_content import ApiError, decoded, read_card

STREAM_SECONDS = 600


@dataclass
class Card:
    content: dict
    opened_at: float = field(default_factory=time.monotonic)
    sequence: int = 0
    sent: object = None  # the message that shows it

    @property
    def streaming(self):
        in_time = time.monotonic() - self.opened_at < STREAM_SECONDS
        return in_time and self.content["config"].get("streaming_mode", False)


class CardKit:
    def __init__(self, chats):
        self._chats = chats
        self.cards: dict[str, Card] = chats.cards

    def create_card(self, call):
        self.cards[card_id := str(7 * 10**18 + len(self.cards))] = Card(self._entity(call.body))
        return {"card_id": card_id}

    def stream_text(self, call, card_id, element_id):
        card = self._card(call, card_id)
        if not card.streaming:
            raise ApiError(300309, "streaming mode is closed")
        content = json.loads(json.dumps(card.content))
        named = [e for e in content["body"]["elements"] if e.get("element_id") == element_id]
        if not named or not call.body.get("content"):
            raise ApiError(99992402, "field validation failed")
        named[0]["content"] = call.body["content"]
        self._change(card, content)

    def set_card(self, call, card_id):
        card = self._card(call, card_id)
        card.content["config"] |= decoded(call.body.get("settings"))["config"]
        if card.sent:
            card.sent.streaming = card.content["config"]["streaming_mode"]

    def replace_card(self, call, card_id):
        card, content = self._card(call, card_id), self._entity(call.body.get("card", {}))
        # Nothing promises that replacing a card ends its stream.
        content.setdefault("config", {})["streaming_mode"] = card.streaming
        self._change(card, content)

    def _entity(self, fields):
        if fields.get("type") != "card_json":
            raise ApiError(99992402, "field validation failed")
        read_card(content := decoded(fields.get("data")), self._chats.images)
        return content

    def _card(self, call, card_id):
        sequence = call.body.get("sequence")
        if not (card := self.cards.get(card_id)):
            raise ApiError(200740, "The card entity does not exist")
        if not isinstance(sequence, int) or not card.sequence < sequence < 2**31:
            raise ApiError(300317, "sequence number compare failed")
        card.sequence = sequence
        return card

    def _change(self, card, content):
        read_card(content, self._chats.images)
        card.content = content
        if card.sent and not card.sent.deleted:
            self._chats.edit(card.sent, content)
