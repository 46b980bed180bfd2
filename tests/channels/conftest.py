import pytest

from tests.standins.feishu_service import Service


@pytest.fixture
async def service(tmp_path):
    async with Service.open(tmp_path) as service:
        yield service


@pytest.fixture
def feishu(service):
    return service.feishu
