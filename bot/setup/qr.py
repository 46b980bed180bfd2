"""QR codes, for a terminal and for a chat."""

import io
import shutil
import sys

import qrcode

from bot.setup.console import tell
from config.language import Phrase

_LINES_BELOW = 5
_TOO_TALL = Phrase(
    "The code is taller than this window: enlarge it to {lines} lines, or make the font smaller.",
    "二维码比窗口高：请把窗口拉大到 {lines} 行，或缩小字体。",
)
_BLACK_ON_WHITE, _RESET = "\x1b[30;107m", "\x1b[0m"


def show_qr(text: str) -> None:
    drawing = draw_qr(text, coloured=sys.stdout.isatty())
    print(drawing, flush=True)
    needed = drawing.count("\n") + _LINES_BELOW
    if sys.stdout.isatty() and shutil.get_terminal_size().lines < needed:
        tell(_TOO_TALL.format(lines=needed))


def draw_qr(text: str, coloured: bool) -> str:
    """Two modules to a character. The colours are set, as a code in a dark theme's colours may not scan."""
    code = qrcode.QRCode(border=2, error_correction=qrcode.ERROR_CORRECT_L)
    code.add_data(text)
    rows = code.get_matrix()
    rows.append([False] * len(rows))
    lines = (
        "".join(" ▄▀█"[2 * upper + lower] for upper, lower in zip(top, bottom, strict=True))
        for top, bottom in zip(rows[::2], rows[1::2], strict=True)
    )
    return "\n".join(f"{_BLACK_ON_WHITE}{line}{_RESET}" if coloured else line for line in lines)


def qr_picture(text: str) -> bytes:
    picture = io.BytesIO()
    qrcode.make(text).save(picture)
    return picture.getvalue()
