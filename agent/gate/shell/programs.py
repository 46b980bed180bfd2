"""Finds the rule for a program. A program with no rule is asked about."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.gate.shell import builtin, destroyers, find, git, inline, readers, reasons, wrappers
from agent.gate.shell.inquiry import MARK, Call, Inquiry, Outcome, Rule, State
from agent.gate.shell.paths import check_code_mentions, check_mentions, check_writes
from config.language import Phrase

_SYSTEM_PROGRAM = re.compile(r"(/usr(/local)?|/opt/homebrew)?/s?bin/[^/]+")
_VERSIONED = re.compile(r"(python|pypy|perl|ruby|php|pip)[\d.]+|(mkfs|newfs)[._].+")
_PRINTS_VERSION = re.compile(
    r"bash|cargo|cmake|curl|docker|gcc|git|java|make|node|npm|perl|php|pip|python|rsync|ruby|rustc|tar|uv|wget"
)


def _asks(reason: Phrase, programs: str) -> dict[str, Rule]:
    return dict.fromkeys(programs.split(), lambda call: call.ask(reason))


def _homehand(call: Call) -> None:
    if list(call.args) not in (["--version"], ["--help"]) and list(call.args[:1]) != ["explain"]:
        call.ask(reasons.CONTROLS_HOMEHAND)


def _download(call: Call) -> None:
    call.ask(reasons.NETWORK)
    check_writes(call, [word for word in call.args if word.startswith("/dev/")])


def _unknown(call: Call) -> None:
    call.ask(reasons.HIDDEN_PROGRAM if MARK.search(call.program) else reasons.UNKNOWN_PROGRAM)
    check_code_mentions(call.inquiry, call.stdin or "", call.state)


_RULES: dict[str, Rule] = {
    **_asks(reasons.NETWORK, "dig ftp host mtr nc ncat nmap nslookup ping scp sftp socat telnet traceroute"),
    **_asks(reasons.CHANGES_FILES, "chgrp chmod chown ln mkdir mktemp patch split touch"),
    **_asks(reasons.CHANGES_SYSTEM, "halt kill killall pkill poweroff reboot shutdown umount"),
    **dict.fromkeys(("curl", "wget"), _download),
    **readers.RULES,
    **builtin.RULES,
    **destroyers.RULES,
    **inline.RULES,
    **wrappers.RULES,
    "find": find.judge_find,
    "git": git.judge_git,
    "homehand": _homehand,
}


def judge_call(inquiry: Inquiry, words: Sequence[str], state: State, stdin: str | None) -> Outcome:
    unchanged = Outcome(state, state)
    if not words:
        return unchanged
    inquiry.spend(1 + len(words) // 20)
    path, args = words[0], words[1:]
    name = path.rpartition("/")[2]
    if versioned := _VERSIONED.fullmatch(name):
        name = versioned[1] or versioned[2]
    call = Call(inquiry, name, args, state, stdin)
    check_mentions(inquiry, words if "/" in path else args, state)
    if list(args) == ["--version"] and _PRINTS_VERSION.fullmatch(name):
        outcome = None
    else:
        outcome = _RULES.get(name, _unknown)(call)
    if "/" not in path:
        return outcome or unchanged
    # ./ls could be anything, so its name can only count against it.
    if not _SYSTEM_PROGRAM.fullmatch(path):
        replace(call, program=path).ask(reasons.UNKNOWN_PROGRAM)
    return call.prints(outcome.output if outcome else None)
