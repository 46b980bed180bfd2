"""QR codes, for a terminal and for a chat."""

import io
import sys

import qrcode

_BLACK_ON_WHITE, _RESET = "\x1b[30;107m", "\x1b[0m"


def show_qr(text: str) -> None:
    print(draw_qr(text, coloured=sys.stdout.isatty()), flush=True)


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
