"""What the owner can do about a damaged database."""

from config.language import Phrase

_RESTART = Phrase(
    "Start Homehand anew: a minute later it rebuilds service.db from all that can be read. "
    "Or run `homehand restore BACKUP`.",
    "请重新启动 Homehand：一分钟后它会用所有能读出的内容重建 service.db。或运行 `homehand restore 备份`。",
)
_RESTORE = Phrase(
    "Run `homehand restore BACKUP`. With no backup, stop Homehand and move the file away.",
    "运行 `homehand restore 备份`。如果没有备份，请停止 Homehand 并把这个文件移走。",
)


def remedy_for(file_name: str) -> Phrase:
    return _RESTART if file_name == "service.db" else _RESTORE
