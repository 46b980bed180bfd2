"""Pictures in a size that every provider takes as it is."""

import io

# Past these, some providers shrink a picture silently, and its pixels no longer match the model's.
MAX_SIDE = 1366
MAX_PIXELS = 1_150_000
_LARGEST_DECODED = 80_000_000


def fit_for_model(content: bytes) -> bytes | None:
    """A JPEG, or None if this is no picture that can be read. Blocks."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")) as opened:
            if opened.width * opened.height > _LARGEST_DECODED:
                return None
            opened.thumbnail((MAX_SIDE, MAX_SIDE))
            upright = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    jpeg = io.BytesIO()
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    on_white.convert("RGB").save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
