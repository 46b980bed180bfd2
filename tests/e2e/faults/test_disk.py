"""A disk that is really full: a small tmpfs in a namespace of its own."""

import asyncio
import contextlib
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.e2e.faults.altered import alter
from tests.e2e.homehand import until
from tests.standins.model import Reply, call


@pytest.fixture
async def disk(bot):
    """The bot's home, as seen from outside."""
    script = 'mount -t tmpfs -o size=48m scratch "$0" && echo mounted && read _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script, bot.home], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("This system allows no user namespaces")
        alter(bot, mounts_of=holder.pid)
        seen = Path(f"/proc/{holder.pid}/root{bot.home}")
        bot.configure()
        subprocess.run(["cp", "-a", bot.folder, seen], check=True)
        yield seen
        await bot.stop()


def fill(file):
    with file.open("ab", buffering=0) as opened, contextlib.suppress(OSError):
        while opened.write(bytes(1 << 20)):
            pass


async def test_the_owner_hears_of_it_and_frees_room_from_the_chat(bot, telegram, disk):
    await bot.start()
    await bot.ask("/memory add the key is under the mat", "#1")
    await until((disk / ".homehand/reserve").exists)
    await bot.stop()
    fill(disk / "junk")
    await bot.start()  # which takes room too
    await telegram.expect("is full")
    telegram.say("/sh rm junk")
    await bot.prompt("no room for a copy")
    await bot.ask("/allow", "exit code 0")
    assert not (disk / "junk").exists()
    await bot.ask("/memory list", "under the mat")


async def test_with_the_reserve_gone_too_a_task_halts_before_its_step_and_goes_on_later(
    bot, telegram, model, disk
):
    thinking = asyncio.Event()
    model.script(Reply(calls=call("shell", command="echo once >> log").calls, hold=thinking), "Written.")
    await bot.start()
    await until((disk / ".homehand/reserve").exists)
    telegram.say("write it")
    await model.requested(1)
    fill(disk / "junk")
    await bot.ask("/status", "is full")
    await telegram.expect("Model:")
    await asyncio.sleep(0.2)
    fill(disk / "junk")
    thinking.set()
    await telegram.expect("cannot store how your task went")
    (disk / "junk").unlink()
    await telegram.expect("The task has halted")
    telegram.say("/resume")
    await bot.prompt()
    await bot.ask("/allow", "Written.")
    assert (disk / "log").read_text() == "once\n"
    assert "may have happened" not in telegram.transcript()


async def test_with_no_room_to_start_it_says_so_and_can_be_backed_up_elsewhere(bot, disk, tmp_path):
    def homehand(*arguments):
        command = [sys.executable, bot.program, *arguments]
        return subprocess.run(command, env=bot.env, input="", capture_output=True, text=True, timeout=60)

    await bot.start()
    await bot.ask("/memory add the key is under the mat", "#1")
    await bot.kill()
    for file in disk.glob(".homehand/*.db-shm"):
        file.unlink()
    (disk / ".homehand/reserve").unlink(missing_ok=True)
    fill(disk / "junk")
    started = homehand("serve")
    assert (started.returncode, f"{bot.folder} is full" in started.stderr) == (1, True), started.stderr
    assert homehand("backup", tmp_path / "saved.zip").stderr == ""
    with zipfile.ZipFile(tmp_path / "saved.zip") as backup:
        assert b"under the mat" in backup.read("memory.db")
