"""Feishu's message events as neutral messages."""

import re
import time

from channels.feishu.api import Json
from channels.feishu.content import read_content
from channels.messages import Attachment, Chat, Incoming

_QUOTE_LIMIT = 2000
_BARE_COMMAND = re.compile(r"\s*[/／](?!\w+@)")  # not one that names another bot
_PLACEHOLDER = re.compile(r"@_user_\d+|@_all\b")


def read_message(event: Json, me: str) -> Incoming | None:
    """None for another bot's message: two bots could answer each other for ever."""
    message, sender = event["message"], event["sender"]
    if sender.get("sender_type", "user") != "user":
        return None
    identity, mentions = message["message_id"], message.get("mentions") or []
    text, attachments = read_content(identity, message.get("message_type", ""), message.get("content", ""))
    own = [mention["key"] for mention in mentions if _open_id(mention) == me]
    text = _with_names(_without_address(text, own), mentions)
    private = message.get("chat_type") == "p2p"
    # A thread is named by its first message, as replying to that is the way to write in it.
    thread = (message.get("root_id") or identity) if message.get("thread_id") else ""
    parent = message.get("parent_id") or ""
    return Incoming(
        id=identity,
        chat=Chat(channel="feishu", id=message["chat_id"], thread=thread, private=private),
        sender=sender["sender_id"]["open_id"],
        sent_at=moment(message.get("create_time")) or time.time(),
        kind="voice" if any(attachment.voice for attachment in attachments) else "message",
        text=text,
        quote_id="" if parent == thread else parent,  # all in a thread "reply" to its first message
        attachments=attachments,
        addressed=private or bool(own) or bool(_BARE_COMMAND.match(text)),
    )


def read_quoted(item: Json) -> tuple[str, tuple[Attachment, ...]]:
    """A message as the REST interface gives it."""
    if item.get("deleted"):
        return "[a recalled message]", ()
    content = (item.get("body") or {}).get("content", "")
    text, attachments = read_content(item.get("message_id", ""), item.get("msg_type", ""), content)
    from_bot = (item.get("sender") or {}).get("sender_type") == "app"
    return _with_names(text, item.get("mentions") or [])[:_QUOTE_LIMIT], () if from_bot else attachments


def moment(stamp: object) -> float:
    """Seconds since 1970, or 0. Messages count milliseconds, and presses microseconds."""
    seconds = float(str(stamp)) if str(stamp).isdecimal() else 0
    while seconds > 1e11:
        seconds /= 1000
    return seconds


def _open_id(mention: Json) -> object:
    identity = mention.get("id")
    return identity.get("open_id") if isinstance(identity, dict) else identity


def _without_address(text: str, own_keys: list[str]) -> str:
    """Less a mention of the bot in front, or behind a command, where it would become the argument."""
    for key in map(re.escape, own_keys):
        text = re.sub(rf"\A\s*{key}(?!\d)[,:，：]?\s*", "", text) or text
        if text.startswith(("/", "／")):
            text = re.sub(rf"{key}\s*\Z", "", text).rstrip(" ")
            text = re.sub(rf"\A([/／]\w+) ?{key}(?!\d)", r"\1", text)
    return text


def _with_names(text: str, mentions: list[Json]) -> str:
    names = {"@_all": "@all"} | {mention["key"]: f"@{mention.get('name', '')}" for mention in mentions}
    return _PLACEHOLDER.sub(lambda found: names.get(found[0], found[0]), text)
