"""Serve a stand-in model whose part you play through a folder: python -m tests.standins.model_relay FOLDER"""

import argparse
import asyncio
import contextlib
from pathlib import Path

from tests.standins.model import ModelStandin
from tests.standins.model_folder import HOW_TO_REPLY
from tests.standins.serving import never


async def serve(folder: Path, images: bool) -> None:
    async with ModelStandin(relay=folder, images=images) as model:
        # Valid TOML, ready to paste into config.toml.
        print(f'[model]\nbase_url = "{model.url}"\napi_key = "{model.key}"\nname = "{model.name}"\n')
        help_text = f"Answer each {folder}/NNN-request.txt by writing NNN-reply.txt.\n{HOW_TO_REPLY}"
        print("\n".join(f"# {line}" for line in help_text.splitlines()), flush=True)
        await never()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--text-only", action="store_true", help="refuse pictures")
    arguments = parser.parse_args()
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(arguments.folder, images=not arguments.text_only))


if __name__ == "__main__":
    main()
