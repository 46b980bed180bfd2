"""The people on the other end: each thing they do sends an event, and returns its Delivery."""

import json
import time

from tests.standins.feishu_chats import Chats, chat_of
from tests.standins.feishu_socket import Delivery, Sockets


class Users:
    owner, stranger = "ou_owner", "ou_stranger"
    bot_id, bot_name = "ou_bot", "Stand-in"
    app_id: str
    chats: Chats
    sockets: Sockets

    def say(self, text, **options):
        """Options are those of `post`."""
        return self.post("text", {"text": text}, **options)

    def mention(self, text, *, chat="oc_group", **options):
        """Say it in a group, with a mention of the bot in front."""
        return self.say(f"@_user_1 {text}", chat=chat, mentions={self.bot_id: self.bot_name}, **options)

    def send_photo(self, data, caption=None, **options):
        key = self.chats.new_id("img_v3")
        rows = [[{"tag": "img", "image_key": key}], [{"tag": "text", "text": caption, "style": []}]]
        form, content = ("post", {"title": "", "content": rows}) if caption else ("image", {"image_key": key})
        return self.post(form, content, resources={(key, "image"): data}, **options)

    def send_document(self, data, name, **options):
        return self._send_file("file", data, {"file_name": name}, options)

    def send_video(self, data, name, **options):
        return self._send_file("media", data, {"file_name": name, "image_key": "img_v3_cover"}, options)

    def send_voice(self, data, seconds, **options):
        return self._send_file("audio", data, {"duration": round(seconds * 1000)}, options)

    def post(
        self,
        form,
        content,
        *,
        user=None,
        chat=None,
        age=0,
        reply_to=None,
        mentions=None,
        resources=None,
        **fields,
    ):
        """A `chat` other than the user's own is a group. Any other keyword becomes a field of the message."""
        user = user or self.owner
        private = chat in (None, chat_of(user))
        self.chats.people.add(user)
        self.chats.groups |= set() if private else {chat}
        message = {
            "message_id": self.chats.new_id("om"),
            "create_time": str(round((time.time() - age) * 1000)),
            "chat_id": chat or chat_of(user),
            "chat_type": "p2p" if private else "group",
            "message_type": form,
            "content": content if isinstance(content, str) else json.dumps(content),
        }
        if reply_to:
            parent = reply_to.message_id if isinstance(reply_to, Delivery) else reply_to.id
            message |= {"parent_id": parent, "root_id": parent}
        if mentions:
            message["mentions"] = [
                {"key": f"@_user_{number}", "id": {"open_id": open_id}, "name": name}
                for number, (open_id, name) in enumerate(mentions.items(), 1)
            ]
        sender = {"sender_id": {"open_id": user}, "sender_type": fields.pop("sender_type", "user")}
        event = {"sender": sender, "message": message | fields}
        for (key, kind), data in (resources or {}).items():
            self.chats.resources[message["message_id"], key, kind] = data
        self.chats.incoming[message["message_id"]] = event
        self.chats.history.append(event)
        return self.push("im.message.receive_v1", event)

    def press(self, sent, label_part, *, user=None, chat=None, frame_type="event"):
        """With `chat`, on a copy forwarded there. For a button that has gone, pass an earlier `copy.copy`."""
        values = [value for label, value in sent.values if label_part in label]
        assert values, f"No button with {label_part!r} on: {sent.describe()}"
        event = {
            "operator": {"open_id": user or self.owner},
            "token": self.chats.new_id("c"),
            "action": {"tag": "button", "value": values[0]},
            "context": {"open_message_id": sent.id, "open_chat_id": chat or sent.chat},
        }
        envelope = self._envelope("card.action.trigger", event, 10**6)
        return self.sockets.deliver(Delivery(envelope, frame_type, tries_left=1))  # a press is not sent again

    def push(self, event_type, event):
        return self.sockets.deliver(Delivery(self._envelope(event_type, event)))

    def redeliver(self, delivery):
        """The same message again. It gets a new event id, as it can in real life; a press keeps its own."""
        event = delivery.event
        if "message" in event["event"]:
            event = event | {"header": event["header"] | {"event_id": self.chats.new_id("event")}}
        return self.sockets.deliver(Delivery(event, delivery.frame_type))

    def _send_file(self, form, data, content, options):
        key = self.chats.new_id("file_v3")
        return self.post(form, {"file_key": key, **content}, resources={(key, "file"): data}, **options)

    def _envelope(self, event_type, event, ticks_a_second=1000):
        header = {
            "event_id": self.chats.new_id("event"),
            "event_type": event_type,
            "create_time": str(round(time.time() * ticks_a_second)),
            "app_id": self.app_id,
        }
        return {"schema": "2.0", "header": header, "event": event}
