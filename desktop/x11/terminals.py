"""Telling which windows run what is typed into them as commands."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

_EMULATORS = frozenset(
    {"xterm", "uxterm", "koi8rxterm", "rxvt", "urxvt", "mrxvt", "aterm", "eterm", "mlterm", "pterm", "putty"}
    | {"st", "st-256color", "stterm", "alacritty", "kitty", "wezterm", "ghostty", "foot", "contour", "rio"}
    | {"konsole", "yakuake", "kgx", "console", "ptyxis", "blackbox", "tilix", "terminix", "guake", "tilda"}
    | {"terminator", "terminology", "termite", "termit", "sakura", "roxterm", "lilyterm", "evilvte", "zutty"}
    | {"hyper", "tabby", "warp", "waveterm", "termius", "extraterm", "cool-retro-term", "cosmicterm"}
)
_LAUNCHERS = frozenset(
    {"rofi", "dmenu", "gmrun", "grun", "gexec", "fbrun", "bbrun", "xfrun4", "xfce4-appfinder", "krunner"}
    | {"lxqt-runner", "ulauncher", "albert", "synapse", "kupfer", "gnome-do", "launchy", "cerebro", "utools"}
    # The panels and shells whose menu or Alt+F2 box runs commands.
    | {"plasmashell", "lxpanel", "mate-panel", "gnome-panel", "gnome-shell", "cinnamon", "dde-launcher"}
    | {"budgie-run-dialog", "budgie-daemon"}
)
_PSEUDO_TERMINAL_MAJORS = range(136, 144)


def has_terminal_class(window_classes: Iterable[str]) -> bool:
    for window_class in map(str.lower, window_classes):
        # Both "konsole" and "org.kde.konsole" occur.
        names = {window_class, window_class.rpartition(".")[2]}
        if "terminal" in window_class or names & _EMULATORS or names & _LAUNCHERS:
            return True
    return False


def terminal_hosts() -> set[int]:
    """The processes with a child on a pseudo-terminal other than their own."""
    terminal_of, parent_of = {}, {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            # The program's name comes first, and may hold spaces and brackets.
            _, parent, _, _, terminal, *_ = status.read_bytes().rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue
        pid = int(status.parent.name)
        terminal_of[pid], parent_of[pid] = int(terminal) & 0xFFFFFFFF, int(parent)
    return {
        parent_of[pid]
        for pid, terminal in terminal_of.items()
        if os.major(terminal) in _PSEUDO_TERMINAL_MAJORS and terminal != terminal_of.get(parent_of[pid])
    }
