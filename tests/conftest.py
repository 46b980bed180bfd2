import gc
import os

import pytest

from tests.standins.model import ModelStandin

# Nothing that a test starts may reach the machine's own logind or NetworkManager.
os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = "unix:path=/nonexistent/system-bus"
# Nor its keyring.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
# Nor a collector of traces.
for variable in [name for name in os.environ if name.startswith(("LANGFUSE_", "OTEL_"))]:
    del os.environ[variable]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported here stays, so searching it for garbage only slows each worker."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture
async def model():
    async with ModelStandin() as standin:
        yield standin
    assert standin.refusals == []
