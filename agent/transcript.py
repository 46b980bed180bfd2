"""A conversation as it is stored, so that a run can go on from where it was."""

from __future__ import annotations

from functools import cache
from typing import Annotated

from pydantic import Field, TypeAdapter

from agent.compaction import state
from agent.messages import Assistant, Message, ToolCall, ToolResult
from config.database import Batch, Database, Schema

SCHEMA = Schema(
    "transcripts",
    [
        """CREATE TABLE transcripts (
            conversation TEXT NOT NULL,
            position INTEGER NOT NULL,
            message TEXT NOT NULL,
            PRIMARY KEY (conversation, position)
        )"""
    ],
)

# More than a desktop run holds. Older messages of a chat would not fit a request.
IN_MEMORY = 1000


@cache
def _reader() -> TypeAdapter[Message]:
    return TypeAdapter(Annotated[Message, Field(discriminator="role")])


class Transcript:
    def __init__(self, conversation: str, messages: list[Message], length: int) -> None:
        self.conversation = conversation
        self.messages = messages
        self.length = length
        self.compacted: dict[bool, state.Compacted] = {}  # by whether it is for guests, once it is loaded

    @property
    def first(self) -> int:
        """The position of `messages[0]`."""
        return self.length - len(self.messages)

    @classmethod
    async def load(cls, database: Database, conversation: str) -> Transcript:
        rows = await database.rows(
            "SELECT position, message FROM transcripts WHERE conversation = ? ORDER BY position DESC LIMIT ?",
            conversation,
            IN_MEMORY,
        )
        messages = [_reader().validate_json(row["message"]) for row in reversed(rows)]
        return cls(conversation, messages, rows[0]["position"] + 1 if rows else 0)

    @staticmethod
    def forget_run(writes: Batch, run_id: str) -> None:
        """Delete the conversations that a run opened for itself, with their screenshots."""
        writes.add("DELETE FROM transcripts WHERE conversation GLOB ?", f"{run_id}/*")
        state.forget_run(writes, run_id)

    def add(self, writes: Batch, message: Message) -> None:
        writes.add(
            "INSERT INTO transcripts VALUES (?, ?, ?)",
            self.conversation,
            self.length,
            message.model_dump_json(),
        )
        self.messages.append(message)
        self.length += 1
        if len(self.messages) > 2 * IN_MEMORY:
            del self.messages[:IN_MEMORY]

    def open_calls(self) -> tuple[ToolCall, ...]:
        """The newest calls that have no result yet. Results are added in the order of their calls."""
        for answered, message in enumerate(reversed(self.messages)):
            if not isinstance(message, ToolResult):
                return message.calls[answered:] if isinstance(message, Assistant) else ()
        return ()

    def close_calls(self, writes: Batch, why: str) -> None:
        for call in self.open_calls():
            self.add(writes, ToolResult(call_id=call.id, text=why))
