import pytest

from tests.standins.model import ModelStandin


@pytest.fixture
async def model():
    async with ModelStandin() as standin:
        yield standin
    assert standin.refusals == []
