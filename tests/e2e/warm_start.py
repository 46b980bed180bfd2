"""Starting the installed command in a fork of a process that has done its imports already.

Imports are most of a start, and the tests start hundreds. Each fork is a real process with its own
environment, and can be killed.
"""

import asyncio
import atexit
import functools
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

_IMPORTED = (
    *("bot.cli", "bot.service", "bot.supervision", "bot.switchboard", "bot.commands.by_hand"),
    *("bot.runs.runner", "channels.telegram.render"),
    *("agent.main_agent", "agent.memory.keeper", "agent.routines.recorder", "agent.extensions.shelf"),
    *("channels.telegram.channel", "channels.wechat.channel", "desktop.x11.backend"),
    *("aiohttp", "httpx", "httpcore", "httpcore2", "anyio._backends._asyncio", "openai", "requests"),
    *("telegramify_markdown", "PIL.Image", "dbus_fast.aio", "wakepy"),
)
_LARGEST_REQUEST = 1 << 17


class WarmProcess:
    """What the tests use of asyncio's Process."""

    def __init__(self, pid, reader, writer):
        self.pid = pid
        self.returncode = None
        self._ended = asyncio.ensure_future(self._await_end(reader, writer))

    async def wait(self):
        return await asyncio.shield(self._ended)

    def send_signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    async def _await_end(self, reader, writer):
        self.returncode = int(await reader.readline())
        writer.close()  # only now is it reaped, so its id is never another's while we may signal it
        return self.returncode


def suits(env):
    """Whether a fork starts as the interpreter would with this environment."""
    read_at_start = {name for name in env if name.startswith(("PYTHON", "LC_"))} - {"PYTHON_KEYRING_BACKEND"}
    return env.get("LANG") == "C.UTF-8" and not read_at_start


async def start(argv, env, output, errors=None, typed=None):
    streams = [output, errors or output, *([typed] if typed else [])]
    ours, theirs = socket.socketpair()
    with theirs:
        request = json.dumps({"argv": [*map(str, argv)], "env": env, "folder": str(Path.cwd())})
        socket.send_fds(_nursery(), [request.encode()], [file.fileno() for file in (theirs, *streams)])
    reader, writer = await asyncio.open_unix_connection(sock=ours)
    return WarmProcess(int(await reader.readline()), reader, writer)


@functools.cache
def _nursery():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            env={"LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
        )
    atexit.register(lambda: (ours.close(), process.wait()))
    return ours


def _serve(line):
    """Returns in each process that is to be Homehand."""
    for name in _IMPORTED:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, *_ = socket.recv_fds(line, _LARGEST_REQUEST, 4)
        if not request:
            sys.exit()
        if not os.fork():
            line.close()
            return _beget(json.loads(request), *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _beget(request, report, *streams):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if pid := os.fork():
        try:
            os.write(report, b"%d\n" % pid)
            end = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            os.write(report, b"%d\n" % (end.si_status if end.si_code == os.CLD_EXITED else -end.si_status))
            os.read(report, 1)
            os.waitpid(pid, 0)
        finally:
            os._exit(0)
    for stream, number in zip(streams, (1, 2, 0), strict=False):
        os.dup2(stream, number)
        os.close(stream)
    os.close(report)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    return request["argv"]


if __name__ == "__main__":
    sys.argv = _serve(socket.socket(fileno=int(sys.argv[1])))
    runpy.run_path(sys.argv[0], run_name="__main__")
