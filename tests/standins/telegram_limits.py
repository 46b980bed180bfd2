"""What Telegram accepts as text, buttons, files and a command menu."""

import io
import re
from urllib.parse import urlsplit

from PIL import Image

from tests.standins.telegram_markup import Entity, parse_markup, utf16_length
from tests.standins.telegram_requests import ApiError, BadRequest, Params

MIB = 1024 * 1024
LARGEST_PHOTO = 10 * MIB
LARGEST_DOCUMENT = 50 * MIB
LARGEST_DOWNLOAD = 20 * MIB

_ENTITY_TYPE = re.compile(
    "bold|italic|underline|strikethrough|spoiler|code|pre|(expandable_)?blockquote|text_link|text_mention"
    "|custom_emoji|date_time|mention|hashtag|cashtag|bot_command|url|email|phone_number"
)
_ENTITY_NEEDS = {"text_link": "url", "text_mention": "user", "custom_emoji": "custom_emoji_id"}
_CHAT_ACTION = re.compile(
    "typing|choose_sticker|find_location|upload_(photo|document)|(record|upload)_(voice|video|video_note)"
)


def message_text(params: Params) -> tuple[str, list[Entity]]:
    text, entities = _formatted(params.get("text", ""), params.get("parse_mode"), params.get("entities"))
    if not text.strip():
        raise BadRequest("message text is empty")
    if utf16_length(text) > 4096:
        raise BadRequest("message is too long")
    return text, entities


def caption(params: Params) -> tuple[str, list[Entity]]:
    text, entities = _formatted(
        params.get("caption", ""), params.get("parse_mode"), params.get("caption_entities")
    )
    if utf16_length(text) > 1024:
        raise BadRequest("message caption is too long")
    return text, entities


def _formatted(text: str, mode: str | None, entities: list[Entity] | None) -> tuple[str, list[Entity]]:
    if len(text.encode()) > 32768:
        raise BadRequest("text is too long")
    entities = entities or []
    if mode:
        text, entities = parse_markup(text, mode)
    else:
        for entity in entities:
            _check_entity(entity, text)
    # The real service drops the surplus silently, which garbles the message just the same.
    if len(entities) > 100:
        raise BadRequest("ENTITIES_TOO_LONG")
    return text, entities


def _check_entity(entity: Entity, text: str) -> None:
    kind, offset, length = entity.get("type", ""), entity.get("offset"), entity.get("length")
    if not _ENTITY_TYPE.fullmatch(kind):
        raise BadRequest("can't parse MessageEntity: Unsupported type specified")
    if kind in _ENTITY_NEEDS and _ENTITY_NEEDS[kind] not in entity:
        raise BadRequest(f"can't parse MessageEntity: Can't find field \"{_ENTITY_NEEDS[kind]}\"")
    if not (isinstance(offset, int) and isinstance(length, int) and offset >= 0 and length >= 0):
        raise BadRequest("can't parse MessageEntity: wrong offset or length")
    units = text.encode("utf-16-le")
    if 2 * (offset + length) > len(units):
        raise BadRequest(f"entity beginning at UTF-16 offset {offset} ends after the end of the text")
    try:
        units[2 * offset : 2 * (offset + length)].decode("utf-16-le")
    except UnicodeDecodeError:
        raise BadRequest(f"entity at offset {offset} cuts a UTF-16 symbol in the middle") from None
    if kind == "text_link" and not _is_link(entity["url"]):
        raise BadRequest(f"entity URL '{entity['url']}' is invalid: Wrong HTTP URL")


def _is_link(url: str) -> bool:
    try:
        parts = urlsplit(url if re.match(r"[a-zA-Z]+:", url) else f"http://{url}")
    except ValueError:
        return False
    if parts.scheme == "tg":
        return True
    # A host without a dot, localhost included, is not a link to Telegram.
    return parts.scheme in ("http", "https") and bool(
        re.fullmatch(r"[\w-]+(\.[\w-]+)+", parts.hostname or "")
    )


def keyboard(params: Params) -> list[list[Params]]:
    rows = params.get("reply_markup", {}).get("inline_keyboard", [])
    if any(len(row) > 8 for row in rows) or sum(map(len, rows)) > 100:
        raise BadRequest("reply markup is too long")
    for button in (button for row in rows for button in row):
        if not button.get("text"):
            raise BadRequest("can't parse inline keyboard button: text is empty")
        if button.get("style", "primary") not in ("primary", "success", "danger"):
            raise BadRequest("can't parse inline keyboard button: invalid button style specified")
        if "callback_data" in button:
            if not 1 <= len(button["callback_data"].encode()) <= 64:
                raise BadRequest("BUTTON_DATA_INVALID")
        elif "url" not in button:
            raise BadRequest("text buttons are unallowed in the inline keyboard")
        elif not _is_link(button["url"]):
            raise BadRequest("BUTTON_URL_INVALID")
    return rows


def picture_size(data: bytes) -> tuple[int, int] | None:
    try:
        with Image.open(io.BytesIO(data)) as picture:
            picture.load()
            return picture.size
    except (OSError, SyntaxError, ValueError):
        return None


def check_file(kind: str, data: bytes) -> None:
    if not data:
        raise BadRequest("file must be non-empty")
    if len(data) > LARGEST_DOCUMENT:
        raise ApiError(413, "Request Entity Too Large")
    if kind != "photo":
        return
    if len(data) > LARGEST_PHOTO:
        raise BadRequest(f"file of size {len(data)} bytes is too big for a photo")
    if not (size := picture_size(data)):
        raise BadRequest("IMAGE_PROCESS_FAILED")
    if sum(size) > 10000 or max(size) > 20 * min(size):
        raise BadRequest("PHOTO_INVALID_DIMENSIONS")


def check_menu(commands: list[Params], language: str) -> None:
    if not re.fullmatch("([a-z]{2})?", language):
        raise BadRequest("invalid language code specified")
    if len(commands) > 100:
        raise BadRequest("BOT_COMMANDS_TOO_MUCH")
    for command in commands:
        if not re.fullmatch("[a-z0-9_]{1,32}", command.get("command", "")):
            raise BadRequest("BOT_COMMAND_INVALID")
        if not 1 <= len(command.get("description", "").strip()) <= 256:
            raise BadRequest("BOT_COMMAND_DESCRIPTION_INVALID")


def check_chat_action(action: str) -> None:
    if not _CHAT_ACTION.fullmatch(action):
        raise BadRequest("wrong parameter action in request")
