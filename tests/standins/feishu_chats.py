"""The messages and files that Feishu holds, and the bot's calls that change them."""

import io
import itertools
import json
import time
from dataclasses import dataclass, field

from PIL import Image, UnidentifiedImageError

from tests.standins.feishu_content import (
    CARD_BYTES,
    TEXT_BYTES,
    ApiError,
    Seen,
    bad_card,
    decoded,
    read_card,
    read_text,
)

TEXT_EDITS = 20


@dataclass
class Call:
    """One request, under the name that it has in the stand-in's routes."""

    name: str
    body: dict
    query: dict
    size: int


@dataclass
class Sent:
    """A message from the bot as the user sees it now. Edits change it in place."""

    id: str
    chat: str
    thread: str | None
    form: str  # the msg_type
    kind: str = "text"
    text: str = ""
    tags: list[str] = field(default_factory=list)
    values: list[tuple[str, dict]] = field(default_factory=list, repr=False)  # of the buttons
    content: dict = field(default_factory=dict, repr=False)
    data: bytes = field(default=b"", repr=False)
    filename: str | None = None
    streaming: bool = False
    deleted: bool = False
    versions: list[str] = field(default_factory=list)
    edits: int = 0
    at: float = field(default_factory=time.monotonic)

    @property
    def buttons(self):
        return [(label, value.get("command")) for label, value in self.values]

    def describe(self):
        notes = [self.form, self.filename, self.edits and f"{self.edits} edits", self.deleted and "recalled"]
        buttons = "".join(f" [{label}]" for label, _ in self.buttons)
        return f"bot in {self.chat} ({', '.join(filter(None, notes))}): {self.text!r}{buttons}"


def chat_of(user):
    return f"oc_with_{user.removeprefix('ou_')}"


class Chats:
    def __init__(self, people):
        self.people = set(people)  # those to whom the app is available
        self.groups = set()
        self.blocked = set()  # chats whose user has stopped the bot's messages
        self.sent: list[Sent] = []
        self.history = []
        self.incoming = {}  # by message id, as their events have them
        self.resources = {}  # (message id, key, type): bytes
        self.reactions = {}  # reaction id: message id
        self.cards = {}  # CardKit's, by id
        self.images, self._files, self._by_uuid = {}, {}, {}
        self._numbers = itertools.count(1)

    def new_id(self, prefix):
        return f"{prefix}_{next(self._numbers):032x}"

    def send(self, call):
        kind, target = call.query.get("receive_id_type"), call.body.get("receive_id", "")
        if kind == "open_id" and target.startswith("ou_"):
            if target not in self.people:
                raise ApiError(230013, "Bot has NO availability to this user.")
            return self._post(call, chat_of(target), None)
        if kind != "chat_id" or not target.startswith("oc_"):
            raise ApiError(230001, "invalid receive_id")
        if target not in {*self.groups, *map(chat_of, self.people)}:
            raise ApiError(230002, "Bot/User can NOT be out of the chat.")
        return self._post(call, target, None)

    def reply(self, call, message_id):
        chat = self._chat_holding(message_id)
        return self._post(call, chat, message_id if call.body.get("reply_in_thread") else None)

    def edit_text(self, call, message_id):
        sent = self._own(message_id)
        if sent.form != "text" or call.body.get("msg_type") != "text":
            raise ApiError(230054, "This operation is not supported for this message type.")
        if sent.edits >= TEXT_EDITS:
            raise ApiError(230072, "The message has reached the number of times it can be edited.")
        self.edit(sent, self._content(call, "text"))

    def edit_card(self, call, message_id):
        sent = self._own(message_id)
        if sent.form != "interactive" or any(card.sent is sent for card in self.cards.values()):
            raise ApiError(230001, "This message is NOT a card, or is a card entity.")
        self.edit(sent, self._content(call, "interactive"))

    def recall(self, _, message_id):
        self._own(message_id).deleted = True

    def get(self, call, message_id):
        chat = self._chat_holding(message_id)
        if event := self.incoming.get(message_id):
            message, sender = event["message"], "user"
            form, content = message["message_type"], message["content"]
            mentions = [mention | {"id": mention["id"]["open_id"]} for mention in message.get("mentions", [])]
        else:
            sent, sender, mentions = self._own(message_id), "app", []
            form, content = sent.form, json.dumps(sent.content)
            if form == "interactive" and call.query.get("card_msg_content_type") != "user_card_content":
                content = json.dumps({"elements": [[{"tag": "text", "text": "请升级至最新版本客户端"}]]})
        item = {"message_id": message_id, "chat_id": chat, "msg_type": form, "mentions": mentions}
        return {"items": [item | {"body": {"content": content}, "sender": {"sender_type": sender}}]}

    def react(self, call, message_id):
        self._chat_holding(message_id)
        if call.body.get("reaction_type") != {"emoji_type": "Typing"}:
            raise ApiError(231001, "reaction type is invalid")
        self.reactions[reaction := self.new_id("reaction")] = message_id
        return {"reaction_id": reaction}

    def unreact(self, _, message_id, reaction):
        if self.reactions.pop(reaction, None) != message_id:
            raise ApiError(231011, "invalid reaction id")

    def upload_image(self, call):
        data = _upload(call, "image", 10 * 2**20, call.body.get("image_type") == "message")
        try:
            with Image.open(io.BytesIO(data)) as picture:
                if max(picture.size) > (2000 if picture.format == "GIF" else 12000):
                    raise ApiError(234039, "Image resolution exceeds limit.")
        except UnidentifiedImageError:
            raise ApiError(234011, "Can't recognize the image format.") from None
        self.images[key := self.new_id("img_v3")] = data
        return {"image_key": key}

    def upload_file(self, call):
        name = call.body.get("file_name")
        data = _upload(call, "file", 30 * 2**20, name and call.body.get("file_type") == "stream")
        self._files[key := self.new_id("file_v3")] = (name, data)
        return {"file_key": key}

    def _content(self, call, form):
        if call.size > (TEXT_BYTES if form == "text" else CARD_BYTES):
            raise ApiError(230025, "The length of the message content reaches its limit.")
        return decoded(call.body.get("content"))

    def _post(self, call, chat, thread):
        uuid, form = call.body.get("uuid"), call.body.get("msg_type")
        if len(uuid or "") > 50:
            raise ApiError(99992402, "field validation failed: uuid")
        if chat in self.blocked:
            raise ApiError(230053, "The user has stopped the bot from sending messages.")
        if not (sent := self._by_uuid.get(uuid)):
            sent, content = Sent(self.new_id("om"), chat, thread, form), self._content(call, form)
            if form == "interactive" and content.get("type") == "card":
                if not (card := self.cards.get(content["data"]["card_id"])) or card.sent:
                    raise bad_card("cardid is invalid, or has been sent", 11310)
                card.sent, content = sent, card.content
            self._show(sent, content)
            self.sent.append(sent)
            self.history.append(sent)
            if uuid:
                self._by_uuid[uuid] = sent
        return {"message_id": sent.id, "chat_id": sent.chat}

    def edit(self, sent, content):
        self._show(sent, content)
        sent.edits += 1

    def _show(self, sent, content):
        if sent.form == "text":
            seen = read_text(content)
        elif sent.form == "interactive":
            seen = read_card(content, self.images)
        elif sent.form == "image" and content.get("image_key") in self.images:
            seen = Seen(images=[content["image_key"]])
        elif sent.form == "file" and content.get("file_key") in self._files:
            seen, sent.kind = Seen(), "document"
            sent.filename, sent.data = self._files[content["file_key"]]
        else:
            raise ApiError(230001, "invalid msg_type or content")
        if seen.images:
            sent.kind, sent.data = "photo", self.images[seen.images[0]]
        if sent.versions[-1:] != [seen.text]:
            sent.versions.append(seen.text)
        sent.text, sent.tags, sent.values, sent.content = seen.text, seen.tags, seen.buttons, content
        sent.streaming = content.get("config", {}).get("streaming_mode", False)

    def _chat_holding(self, message_id):
        event = self.incoming.get(message_id)
        return event["message"]["chat_id"] if event else self._own(message_id).chat

    def _own(self, message_id):
        if not (sent := next((sent for sent in self.sent if sent.id == message_id), None)):
            raise ApiError(230001, "invalid message id")
        if sent.deleted:
            raise ApiError(230011, "The message was withdrawn.")
        return sent


def _upload(call, name, limit, fields_are_right):
    if not fields_are_right or not isinstance(data := call.body.get(name), bytes):
        raise ApiError(234001, "Invalid request param.")
    if not data:
        raise ApiError(234010, "File's size can't be 0.")
    if len(data) > limit:
        raise ApiError(234006, "The file size exceed the max value.")
    return data
