"""A logon task, on Windows."""

import getpass
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from bot.autostart.manager import Registration, attempt, run
from config.language import Phrase

# RestartOnFailure does not cover a program that started and then crashed. The trigger that fires each
# minute does, and IgnoreNew drops it while the service runs.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Homehand: this computer, from your phone</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Owner">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Owner">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
      <WorkingDirectory>{folder}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
"""


class TaskScheduler:
    starts = Phrase("when you log in", "你登录时")

    def __init__(self) -> None:
        self._name = f"Homehand-{getpass.getuser()}"  # all users share one list of tasks

    def require(self) -> None:
        attempt("schtasks", "/Query", "/TN", self._name)

    def registration(self) -> Registration | None:
        missing = attempt("schtasks", "/Query", "/TN", self._name).returncode
        return None if missing else Registration(f"Task Scheduler: {self._name}")

    def register(self, command: Sequence[str]) -> None:
        windowless = Path(command[0]).with_name("pythonw.exe")
        task = _TASK.format(
            user=escape("\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))),
            program=escape(f'"{windowless if windowless.exists() else command[0]}"'),
            arguments=escape(subprocess.list2cmdline(command[1:])),
            folder=escape(str(Path.home())),
        )
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "task.xml"
            file.write_text(task, "utf-16")
            run("schtasks", "/Create", "/TN", self._name, "/XML", str(file), "/F")

    def start(self) -> None:
        run("schtasks", "/Run", "/TN", self._name)

    def stop(self) -> None:
        attempt("schtasks", "/Change", "/TN", self._name, "/DISABLE")  # or the next minute starts it again
        attempt("schtasks", "/End", "/TN", self._name)

    def remove(self) -> None:
        run("schtasks", "/Delete", "/TN", self._name, "/F")
