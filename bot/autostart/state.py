"""Whether the service is installed and running."""

import sys
from dataclasses import dataclass

from bot.autostart.manager import Manager, Registration
from config.home import Home
from config.language import Phrase

_RUNNING = Phrase("The service is running.", "服务正在运行。")
_STOPPED = Phrase(
    "The service is installed, but is not running on {folder}.", "服务已安装，但没有在 {folder} 上运行。"
)
_ABSENT = Phrase("The service is not installed.", "服务没有安装。")
_BY_HAND = Phrase(
    "{state} Homehand was started by hand, and is running.", "{state}Homehand 是手动启动的，正在运行。"
)


@dataclass(frozen=True)
class State:
    home: Home
    registration: Registration | None
    serving: bool  # some Homehand serves this home folder
    managed: bool  # and the system started it

    @property
    def running(self) -> bool:
        return self.serving and self.managed

    @property
    def by_hand(self) -> bool:
        return self.serving and not self.managed

    @property
    def summary(self) -> Phrase:
        if self.running:
            return _RUNNING
        state = _STOPPED.format(folder=self.home.folder) if self.registration else _ABSENT
        return _BY_HAND.format(state=state) if self.by_hand else state


def system_manager() -> Manager:
    system: str = sys.platform
    if system == "darwin":
        from bot.autostart.launchd import Launchd

        return Launchd()
    if system == "win32":
        from bot.autostart.task_scheduler import TaskScheduler

        return TaskScheduler()
    from bot.autostart.systemd import Systemd

    return Systemd()


def state_of(home: Home, manager: Manager) -> State:
    registration = manager.registration()
    serving = home.is_claimed("service")
    # The shipped unit, copied by hand, runs plain `homehand serve`.
    active = bool(registration and registration.state.startswith("active"))
    return State(home, registration, serving, serving and (active or home.is_claimed("autostart")))
