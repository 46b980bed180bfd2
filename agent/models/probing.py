"""The smallest request that shows whether a model answers, and whether it takes pictures."""

import asyncio
import io

from agent.messages import User
from agent.models.protocol import Model


async def probe(model: Model, *, with_picture: bool = False) -> None:
    """Raises ModelError; RequestRefused if it is the request that the provider dislikes."""
    pictures = (await asyncio.to_thread(_small_picture),) if with_picture else ()
    await model.complete("Answer in one word.", [User(text="Say OK.", pictures=pictures)], ())


def _small_picture() -> bytes:
    from PIL import Image

    Image.new("RGB", (64, 64), "white").save(picture := io.BytesIO(), "JPEG")
    return picture.getvalue()
