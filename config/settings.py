"""The settings, with their types and defaults."""

import os
import re
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
)

from config.proxy import normalise_proxy
from config.secrets import MASK, Secrets

TELEGRAM_API_URL = "https://api.telegram.org"
_PROVIDER_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
# What copying from a web page or a chat leaves around a value.
_PADDING = " \t\r\n\u00a0\u200b\u200e\u200f\u202a\u202c\u3000\ufeff"


def _trimmed(value: object) -> object:
    return value.strip(_PADDING) if isinstance(value, str) else value


def _lowered(value: object) -> object:
    return value.strip(_PADDING).lower() if isinstance(value, str) else value


def _secret(value: str) -> str:
    if value.startswith("secret:"):
        raise ValueError(
            'cannot be "secret:NAME", as this version has no vault; give the value or "env:NAME"'
        )
    if value.startswith("env:"):
        name = value.removeprefix("env:").strip()
        value = os.environ.get(name, "").strip(_PADDING)
        if not value:
            raise ValueError(f"names the environment variable {name}, which is not set")
    if not re.fullmatch(r"[!-~]*", value):
        raise ValueError("has a space or a non-ASCII character inside it; copy it again")
    return value


def _bot_token(value: str) -> str:
    if not re.fullmatch(r"\d+:[\w-]+", value):
        raise ValueError("must look like 123456:ABC-def, as @BotFather gave it")
    return value


def _web_address(value: str) -> str:
    try:
        parts = urlsplit(value)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"\s", value):
        raise ValueError("must be an address that starts with http:// or https://")
    return value.rstrip("/")


def _without_password(address: str) -> str:
    return re.sub(r"(://[^:/@]*):[^/]*@", rf"\1:{MASK}@", address)


def _telegram_ids(value: object) -> tuple[str, ...]:
    ids = [_trimmed(item) for item in (value if isinstance(value, list | tuple) else [value])]
    for item in ids:
        if not isinstance(item, int | str) or not re.fullmatch(r"[-+]?[0-9]+", str(item)):
            raise ValueError(f"must be a list of numeric ids, such as [123, 456]; {item!r} is not an id")
    return tuple(str(int(str(item))) for item in ids)


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'must be a zone name such as "Asia/Shanghai"; {name!r} is not one') from None
    return name


Trimmed = Annotated[str, BeforeValidator(_trimmed)]
Secret = Annotated[Trimmed, AfterValidator(_secret), PlainSerializer(lambda value: value and MASK)]
WebAddress = Annotated[Trimmed, AfterValidator(_web_address), PlainSerializer(_without_password)]
Proxy = Annotated[
    Trimmed,
    AfterValidator(lambda value: value and normalise_proxy(_secret(value))),
    PlainSerializer(_without_password),
]
TelegramIds = Annotated[tuple[str, ...], BeforeValidator(_telegram_ids)]


class Table(BaseModel):
    # Strict: a quoted "false" is refused, not guessed at.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class ModelSettings(Table):
    provider: Annotated[Literal["openai-compatible", "openai", "anthropic"], BeforeValidator(_lowered)] = (
        "openai-compatible"
    )
    base_url: WebAddress = Field(default="", validate_default=True)
    api_key: Secret = Field(default="", repr=False)
    name: Trimmed = Field(min_length=1)
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_output_tokens: int | None = Field(default=None, gt=0)
    images: bool = True
    coordinates: Annotated[Literal["pixels", "0-1000", "0-1"], BeforeValidator(_lowered)] = "pixels"
    timeout_seconds: float = Field(default=120, gt=0)
    proxy: Proxy | None = None

    @field_validator("base_url", mode="before")
    @classmethod
    def _default_to_the_providers(cls, value: object, info: ValidationInfo) -> object:
        if value != "":
            return value
        if address := _PROVIDER_URLS.get(info.data.get("provider", "openai")):
            return address
        raise ValueError('is needed, unless provider is "openai" or "anthropic"')


class TelegramSettings(Table):
    enabled: bool = True
    token: Annotated[Secret, AfterValidator(_bot_token)] = Field(repr=False)
    allowed_users: TelegramIds = ()
    allowed_chats: TelegramIds = ()
    api_url: WebAddress = TELEGRAM_API_URL
    poll_seconds: int = Field(default=20, ge=1, le=50)
    proxy: Proxy | None = None

    @field_validator("allowed_users")
    @classmethod
    def _people_only(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        for group in (item for item in ids if item.startswith("-")):
            raise ValueError(f"holds {group}, which is a group's id; that goes in allowed_chats")
        return ids


class SessionSettings(Table):
    idle_minutes: float = Field(default=60, ge=0)


class ApprovalSettings(Table):
    expire_minutes: float = Field(default=30, gt=0)


class ShellSettings(Table):
    timeout_seconds: float = Field(default=120, gt=0)


class DesktopSettings(Table):
    max_steps: int = Field(default=150, ge=1, le=150)
    screenshot_seconds: float = Field(default=5, ge=1)


class Settings(Table):
    timezone: Annotated[Trimmed, AfterValidator(_time_zone)] | None = None
    language: Annotated[Literal["auto", "en", "zh"], BeforeValidator(_lowered)] = "auto"
    proxy: Proxy | None = None
    model: ModelSettings | None = None
    vision: ModelSettings | None = None
    telegram: TelegramSettings | None = None
    session: SessionSettings = SessionSettings()
    approvals: ApprovalSettings = ApprovalSettings()
    shell: ShellSettings = ShellSettings()
    desktop: DesktopSettings = DesktopSettings()

    def secrets(self) -> Secrets:
        models = [table for table in (self.model, self.vision) if table]
        values = [table.api_key for table in models]
        proxies = [self.proxy, *(table.proxy for table in models)]
        if self.telegram:
            # The part after the colon, which URL encoding leaves as it is.
            values += [self.telegram.token, self.telegram.token.partition(":")[2]]
            proxies.append(self.telegram.proxy)
        passwords = [urlsplit(proxy).password or "" for proxy in proxies if proxy]
        return Secrets([*values, *passwords, *map(unquote, passwords)])
