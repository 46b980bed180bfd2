"""The chat's side of a file that comes in parts."""

from agent.events import SendingParts
from agent.tools.files import readable_size
from channels.messages import Outgoing, Piece
from config.language import Language, Phrase

_COMING = Phrase(
    "{name} ({size}) comes in {count} parts. Save them in one folder and join them there.",
    "{name}（{size}）将分 {count} 卷发送。请把它们存到同一个文件夹，再在那里合并。",
)
_UNIX = Phrase("Linux or macOS:", "Linux 或 macOS：")


def how_to_join(event: SendingParts, language: Language) -> Outgoing:
    name = event.name
    coming = _COMING.format(name=name, size=readable_size(event.size), count=event.count)
    return Outgoing.of(
        f"{coming[language]}\n{_UNIX[language]} ",
        Piece(text=f"cat {name}.0?? > {name}", style="code"),
        "\nWindows: ",
        Piece(text=f"cmd /c copy /b {name}.0?? {name}", style="code"),
        "\nSHA-256: ",
        Piece(text=event.sha256, style="code"),
    )
