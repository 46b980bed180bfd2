from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import pytest

from desktop.desktop import Desktop
from tests.desktop.witnesses import enter
from tests.standins.desktop import VirtualDesktop


@pytest.fixture
def screen(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[VirtualDesktop]:
    with VirtualDesktop(tmp_path) as virtual:
        enter(virtual.env, monkeypatch)
        yield virtual


@pytest.fixture
async def desktop(screen: VirtualDesktop) -> AsyncIterator[Desktop]:
    product = Desktop(screen.env)
    yield product
    await product.close()
