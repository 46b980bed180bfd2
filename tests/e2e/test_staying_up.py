"""What the serving process itself does for its supervisor and its log."""

import asyncio
import socket
import uuid


async def test_it_tells_systemd_that_it_is_ready_alive_and_stopping(bot):
    name = f"homehand-test-{uuid.uuid4().hex}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind(f"\0{name}")
        supervisor.setblocking(False)

        async def heard():
            return await asyncio.wait_for(asyncio.get_running_loop().sock_recv(supervisor, 100), 20)

        bot.env |= {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "2000000"}
        await bot.start()
        assert [await heard(), await heard()] == [b"READY=1", b"WATCHDOG=1"]
        assert await bot.stop() == 0
        while (notice := await heard()) == b"WATCHDOG=1":
            pass
    assert notice == b"STOPPING=1"


async def test_a_full_log_is_rotated(bot):
    bot.configure()
    old = "an old line\n" * 170_000
    (bot.folder / "service.log").write_text(old)
    await bot.start()
    assert (bot.folder / "service.log.1").read_text() == old
    assert "an old line" not in (bot.folder / "service.log").read_text()
