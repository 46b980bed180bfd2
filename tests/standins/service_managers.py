"""Stand-ins for systemctl, loginctl, launchctl and schtasks. They really run what they are given.

As with the real ones, the service gets none of the caller's environment. State is kept beside the
executables, where a file named `no-manager`, `no-linger` or `environment` changes the answers.
"""

import codecs
import contextlib
import json
import os
import plistlib
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

TASK = "{http://schemas.microsoft.com/windows/2004/02/mit/task}"


class Managers:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.unit = Path.home() / ".config/systemd/user/homehand.service"

    def put_on_path(self, env):
        self.folder.mkdir(exist_ok=True)
        for tool in ("systemctl", "loginctl", "launchctl", "schtasks"):
            command = shlex.join([sys.executable, "-IS", __file__, str(self.folder), tool])
            (self.folder / tool).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (self.folder / tool).chmod(0o755)
        env["PATH"] = f"{self.folder}:{env['PATH']}"
        return self

    def has(self, fact):
        return (self.folder / fact).exists()

    def note(self, fact, text=""):
        (self.folder / fact).write_text(text)

    def forget(self, fact):
        (self.folder / fact).unlink(missing_ok=True)

    @property
    def pid(self):
        with contextlib.suppress(OSError):
            pid = int((self.folder / "pid").read_text())
            return pid if Path(f"/proc/{pid}/cmdline").read_bytes() else None

    def launch(self, command, **env):
        assert not self.pid, "started twice"
        env |= {"HOME": str(Path.home()), "PATH": os.defpath}
        nothing = subprocess.DEVNULL
        process = subprocess.Popen(
            command, env=env, cwd=Path.home(), stdin=nothing, stdout=nothing, stderr=nothing
        )
        self.note("pid", str(process.pid))
        return process

    def end(self):
        if self.pid:
            os.kill(self.pid, signal.SIGTERM)
        deadline = time.monotonic() + 20
        while self.pid and time.monotonic() < deadline:
            time.sleep(0.02)
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            raise AssertionError("The service ignored SIGTERM")
        self.forget("pid")

    def systemctl(self, *arguments):
        if self.has("no-manager"):
            sys.exit("Failed to connect to bus: No medium found")
        match arguments:
            case ["--user", "show-environment"]:
                print((self.folder / "environment").read_text() if self.has("environment") else "")
            case ["--user", "daemon-reload"]:
                self.note("loaded", self.unit.read_text()) if self.unit.exists() else self.forget("loaded")
            case ["--user", "show", "homehand.service", _]:
                print(f"FragmentPath={self.unit if self.has('loaded') else ''}")
                print(
                    "ActiveState=active\nSubState=running"
                    if self.pid
                    else "ActiveState=inactive\nSubState=dead"
                )
                print(f"UnitFileState={'enabled' if self._link.exists() else 'disabled'}")
            case ["--user", "reenable", "homehand.service"]:
                self._link.parent.mkdir(exist_ok=True)
                self._link.unlink(missing_ok=True)
                self._link.symlink_to(self.unit)
            case ["--user", "start", "homehand.service"]:
                self._start_unit((self.folder / "loaded").read_text())
            case ["--user", "stop", "homehand.service"]:
                self.end()
            case _:
                sys.exit("Unknown command verb, or the unit is not loaded.")

    @property
    def _link(self):
        target = re.search(r"WantedBy=(.*)", self.unit.read_text())[1] if self.unit.exists() else "none"
        return self.unit.parent / f"{target}.wants" / self.unit.name

    def _start_unit(self, unit):
        words = re.findall(r'"([^"]*)"|(\S+)', re.search(r"(?m)^ExecStart=(.*)", unit)[1])
        command = [codecs.escape_decode((a or b).replace("%%", "%").encode())[0] for a, b in words]
        command[0] = command[0].removeprefix(b":")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
            notices.bind(f"\0homehand-test-{os.getpid()}")
            notices.settimeout(0.1)
            process = self.launch(
                command, NOTIFY_SOCKET=f"@homehand-test-{os.getpid()}", WATCHDOG_USEC="600000000"
            )
            while process.poll() is None:
                with contextlib.suppress(TimeoutError):
                    if notices.recv(100) == b"READY=1":
                        return
        sys.exit("Job for homehand.service failed because the control process exited with error code.")

    def loginctl(self, *arguments):
        if "enable-linger" not in arguments:
            print(f"Linger={'yes' if self.has('linger') else 'no'}")
        elif self.has("no-linger"):
            sys.exit("Could not enable linger: Access denied")
        else:
            self.note("linger")

    def launchctl(self, *arguments):
        domain = f"gui/{os.getuid()}"
        match [argument.replace(domain, "gui") for argument in arguments]:
            case ["print", "gui"] | ["enable", "gui/homehand.service"] if not self.has("no-manager"):
                pass
            case ["print", "gui/homehand.service"] if self.has("leaving"):
                self.forget("leaving")
                print("\tstate = SIGTERMed")
            case ["print", "gui/homehand.service"] if self.has("loaded"):
                print(f"\tstate = {'running' if self.pid else 'not running'}")
            case ["bootstrap", "gui", file] if not (self.has("loaded") or self.has("leaving")):
                self.note("loaded")
                self.launch(plistlib.loads(Path(file).read_bytes())["ProgramArguments"])
            case ["bootout", "gui/homehand.service"] if self.has("loaded"):
                self.end()
                self.forget("loaded")
                self.note("leaving")
            case _:
                sys.exit("5: Input/output error")

    def schtasks(self, *arguments):
        match arguments:
            case ["/Create", "/TN", _, "/XML", file, "/F"]:
                task = ElementTree.parse(file)
                if not task.findtext(f".//{TASK}LogonTrigger/{TASK}UserId"):
                    sys.exit("ERROR: Access is denied.")
                line = " ".join(task.findtext(f".//{TASK}{part}") for part in ("Command", "Arguments"))
                self.note("task.xml", Path(file).read_text("utf-16"))
                self.note(
                    "loaded", json.dumps([word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)])
                )
                self.forget("disabled")
            case _ if not self.has("loaded"):
                sys.exit("ERROR: The system cannot find the file specified.")
            case ["/Query", "/TN", _]:
                pass
            case ["/Run", "/TN", _] if not self.has("disabled"):
                self.launch(json.loads((self.folder / "loaded").read_text()))
            case ["/Change", "/TN", _, "/DISABLE"]:
                self.note("disabled")
            case ["/End", "/TN", _]:
                self.end()
            case ["/Delete", "/TN", _, "/F"]:
                self.forget("loaded")
            case _:
                sys.exit("ERROR: Invalid syntax.")


if __name__ == "__main__":
    getattr(Managers(sys.argv[1]), sys.argv[2])(*sys.argv[3:])
