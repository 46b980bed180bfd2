"""The settings, with their types and defaults."""

import os
import re
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import InitErrorDetails

from config.command_rules import CommandRules, checked_rules
from config.context_settings import ContextSettings
from config.extension_settings import CustomToolSettings, checked_tools
from config.memory_settings import MemorySettings
from config.model_settings import PROVIDER_URLS
from config.model_settings import ModelSettings as ModelSettings
from config.record_settings import RecordSettings
from config.secrets import Secrets
from config.setting_values import (
    AnyCase,
    BotToken,
    ChatAddress,
    FeishuChats,
    FeishuUsers,
    Proxy,
    Secret,
    TelegramIds,
    TimeZone,
    Trimmed,
    WebAddress,
    WeChatIds,
    secret_in,
)
from config.spending_settings import LimitSettings
from config.table import Table as Table
from config.tracing_settings import SECRET_KEY_VARIABLE, TracingSettings

PLATFORMS = {"telegram": "Telegram", "feishu": "Feishu", "wechat": "WeChat"}  # by table name
TELEGRAM_API_URL = "https://api.telegram.org"
FEISHU_API_URL = "https://open.feishu.cn"
WECHAT_API_URL = "https://ilinkai.weixin.qq.com"
SEARCH_KEY_VARIABLE = "TAVILY_API_KEY"
_PASSWORD = re.compile(r"(?:\w+://)?[^:/@]*:(?!//)(.*)@")
_VOICE_DEFAULTS = {
    "openai": {"base_url": PROVIDER_URLS["openai"], "name": "whisper-1"},
    "qwen": {"base_url": "https://dashscope.aliyuncs.com/compatible-mode/v1", "name": "qwen3-asr-flash"},
}


class VoiceSettings(Table):
    provider: Annotated[Literal["openai-compatible", "openai", "qwen"], AnyCase] = "openai-compatible"
    base_url: WebAddress = Field(default="", validate_default=True)
    api_key: Secret = Field(default="", repr=False)
    name: Trimmed = Field(default="", validate_default=True)
    language: Trimmed = ""  # empty: the provider detects it
    max_seconds: float = Field(default=300, ge=1)
    timeout_seconds: float = Field(default=60, gt=0)
    proxy: Proxy | None = None

    @field_validator("base_url", "name", mode="before")
    @classmethod
    def _default_to_the_providers(cls, value: object, info: ValidationInfo) -> object:
        if value != "":
            return value
        if defaults := _VOICE_DEFAULTS.get(info.data.get("provider", "openai")):
            return defaults[info.field_name or ""]
        raise ValueError('is needed, unless provider is "openai" or "qwen"')


class PlatformSettings(Table):
    enabled: bool = True
    allowed_users: tuple[str, ...] = ()
    allowed_chats: tuple[str, ...] = ()
    api_url: WebAddress
    proxy: Proxy | None = None

    CREDENTIALS: ClassVar[tuple[str, ...]]  # the keys that `bind` sets and `unbind` deletes; the secret first

    @property
    def secret(self) -> str:
        return str(getattr(self, self.CREDENTIALS[0]))

    @property
    def on(self) -> bool:
        """A table without credentials only holds choices for a later `bind`."""
        return self.enabled and bool(self.secret)

    @property
    def admits_nobody(self) -> bool:
        return not (self.allowed_users or self.allowed_chats)


class TelegramSettings(PlatformSettings):
    CREDENTIALS = ("token",)

    token: BotToken = Field(default="", repr=False)
    allowed_users: TelegramIds = ()
    allowed_chats: TelegramIds = ()
    api_url: WebAddress = TELEGRAM_API_URL
    poll_seconds: int = Field(default=20, ge=1, le=50)

    @model_validator(mode="wrap")
    @classmethod
    def _token_unless_off(cls, values: object, handler: ModelWrapValidatorHandler[Self]) -> Self:
        table = handler(values)
        if table.enabled and not table.token:
            problem = InitErrorDetails(type="missing", loc=("token",), input=None)
            raise ValidationError.from_exception_data(cls.__name__, [problem])
        return table

    @field_validator("allowed_users")
    @classmethod
    def _people_only(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        for group in (item for item in ids if item.startswith("-")):
            raise ValueError(f"holds {group}, which is a group's id; that goes in allowed_chats")
        return ids


class FeishuSettings(PlatformSettings):
    CREDENTIALS = ("app_secret", "app_id")

    app_id: Trimmed = ""
    app_secret: Secret = Field(default="", repr=False, validate_default=True)
    allowed_users: FeishuUsers = ()
    allowed_chats: FeishuChats = ()
    api_url: WebAddress = FEISHU_API_URL
    accounts_url: WebAddress | None = None  # for `bind`; by default it follows api_url

    @field_validator("app_secret")
    @classmethod
    def _both_or_neither(cls, secret: str, info: ValidationInfo) -> str:
        if bool(secret) != bool(info.data.get("app_id", secret)):
            raise ValueError("needs app_id beside it" if secret else "is missing")
        return secret


class WeChatSettings(PlatformSettings):
    CREDENTIALS = ("token", "account_id")

    token: Secret = Field(default="", repr=False)
    account_id: Trimmed = ""
    allowed_users: WeChatIds = ()
    allowed_chats: WeChatIds = ()
    api_url: WebAddress = WECHAT_API_URL
    cdn_url: WebAddress = "https://novac2c.cdn.weixin.qq.com/c2c"
    login_url: WebAddress | None = None  # for `bind`; by default it follows api_url
    bot_type: int = Field(default=3, ge=0)
    fallback_chat: ChatAddress | None = None


class SessionSettings(Table):
    idle_minutes: float = Field(default=60, ge=0)
    max_megabytes: float = Field(default=1000, gt=0)


class ApprovalSettings(Table):
    expire_minutes: float = Field(default=30, gt=0)
    confirm: Annotated[Literal["dangerous", "default", "everything"], AnyCase] = "default"
    allow: tuple[str, ...] = Field(default=(), strict=False)
    block: tuple[str, ...] = Field(default=(), strict=False)

    @field_validator("allow", "block", mode="before")
    @classmethod
    def _clear_rules(cls, value: object, info: ValidationInfo) -> tuple[str, ...]:
        return checked_rules(value, allows=info.field_name == "allow")

    @property
    def rules(self) -> CommandRules:
        return CommandRules(self.allow, self.block)


class ShellSettings(Table):
    timeout_seconds: float = Field(default=120, gt=0)
    sandbox: bool = True
    rehearsal_seconds: float = Field(default=5, ge=0, le=60)


class UndoSettings(Table):
    max_megabytes: float = Field(default=2000, ge=0)
    keep_days: float = Field(default=7, gt=0)


class DesktopSettings(Table):
    max_steps: int = Field(default=150, ge=1, le=150)
    screenshot_seconds: float = Field(default=5, ge=1)
    ocr: bool = True
    yield_seconds: float = Field(default=10, ge=0, le=3600)
    keep_awake: bool = False  # also between runs
    unlock: bool = False
    private: Annotated[Literal["ask", "always", "never"], AnyCase] = "ask"


class SearchSettings(Table):
    api_key: Secret = Field(default="", repr=False)  # empty: TAVILY_API_KEY
    base_url: WebAddress = "https://api.tavily.com"
    depth: Annotated[Literal["basic", "advanced", "fast", "ultra-fast"], AnyCase] = "basic"
    max_results: int = Field(default=5, ge=1, le=20)
    proxy: Proxy | None = None

    @property
    def key(self) -> str:
        return self.api_key or secret_in(SEARCH_KEY_VARIABLE)


class Settings(Table):
    timezone: TimeZone | None = None
    language: Annotated[Literal["auto", "en", "zh"], AnyCase] = "auto"
    proxy: Proxy | None = None
    model: ModelSettings | None = None
    vision: ModelSettings | None = None
    grounding: ModelSettings | None = None
    fallback: tuple[ModelSettings, ...] = Field(default=(), strict=False)
    voice: VoiceSettings | None = None
    telegram: TelegramSettings | None = None
    feishu: FeishuSettings | None = None
    wechat: WeChatSettings | None = None
    session: SessionSettings = SessionSettings()
    approvals: ApprovalSettings = ApprovalSettings()
    shell: ShellSettings = ShellSettings()
    undo: UndoSettings = UndoSettings()
    records: RecordSettings = RecordSettings()
    desktop: DesktopSettings = DesktopSettings()
    search: SearchSettings = SearchSettings()
    context: ContextSettings = ContextSettings()
    memory: MemorySettings = MemorySettings()
    limits: LimitSettings = LimitSettings()
    tracing: TracingSettings = TracingSettings()
    tool: Annotated[tuple[CustomToolSettings, ...], AfterValidator(checked_tools)] = Field(
        default=(), strict=False
    )

    def platforms(self) -> dict[str, PlatformSettings]:
        """The tables that are present, on or not."""
        return {name: table for name in PLATFORMS if (table := getattr(self, name))}

    def served(self) -> dict[str, PlatformSettings]:
        return {name: table for name, table in self.platforms().items() if table.on}

    def ownerless(self) -> list[str]:
        return [name for name, table in self.served().items() if table.admits_nobody]

    def secrets(self) -> Secrets:
        models = [
            table
            for table in (self.model, self.vision, self.grounding, *self.fallback, self.voice, self.search)
            if table
        ]
        platforms = self.platforms().values()
        values = [*(table.api_key for table in models), *(table.secret for table in platforms)]
        # Also the part after a token's colon, which URL encoding leaves as it is.
        values += [table.secret.partition(":")[2] for table in platforms]
        values.append(secret_in(SEARCH_KEY_VARIABLE))  # a secret even where api_key takes its place
        values += [self.tracing.secret_key, secret_in(SECRET_KEY_VARIABLE).strip("\"'")]
        proxies = [self.proxy, *(table.proxy for table in models), *(table.proxy for table in platforms)]
        proxies += [self.tracing.proxy, self.tracing.endpoint]
        system = (value for name, value in os.environ.items() if name.lower().endswith("_proxy"))
        return Secrets([*values, *_passwords(proxies)], inherited=_passwords(system))


def _passwords(addresses: Iterable[str | None]) -> list[str]:
    found = [match[1] for address in addresses if (match := _PASSWORD.match(address or ""))]
    return [*found, *map(unquote, found)]
