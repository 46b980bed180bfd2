"""git's subcommands: the ones that only look, and the ones that throw work away."""

import re
from dataclasses import replace

from agent.gate.shell import reasons
from agent.gate.shell.inquiry import Call, Rule
from agent.gate.shell.options import split_arguments
from agent.gate.shell.paths import check_mentions, check_reads, folders_after_entering
from agent.gate.shell.readers import Reader

_RISKY = "--output --ext-diff --open-files-in-pager --no-index --filters --show-signature --help"
_LOOKS = Reader(risky=_RISKY)
_ONLY_LOOK = (
    "status log show shortlog describe rev-parse rev-list ls-files ls-tree cat-file show-ref "
    "for-each-ref merge-base name-rev count-objects check-ignore diff-tree cherry version"
)
_LISTING = re.compile(
    r"-[arvln\d]+|--(all|remotes|verbose|list|show-current|no-color|color|(no-)?merged|(no-)?contains"
    r"|points-at)(=.*)?|--(sort|format)=.*"
)
_DISCARDS = re.compile(
    r"(clean|rm|prune|restore(?! --staged [^-]*$))( |$)|reset .*--hard|stash (drop|clear)|worktree remove"
    r"|checkout( .*)? (--|\.|-f|--force)( |$)|switch .*(-f|--force|--discard-changes)\b"
    r"|(branch|tag)( .*)? (-[a-z]*[dD]|--delete)|reflog (expire|delete)"
)
_NETWORK = frozenset({"clone", "fetch", "pull", "push", "ls-remote", "submodule"})


def _lists_names(call: Call) -> None:
    """Given a name, `branch` and `tag` create it, unless an option makes it a filter."""
    filters = split_arguments(call.args).find("-l --list --contains --merged --no-merged --points-at")
    if not all(_LISTING.fullmatch(word) or (filters and re.match(r"[\w*]", word)) for word in call.args):
        call.ask(reasons.RISKY_USE)
    _LOOKS(call)


def _grep(call: Call) -> None:
    Reader(opens_files=True, risky=f"{_RISKY} -O --untracked", valued="-e -f")(call)


def _diff(call: Call) -> None:
    _LOOKS(call)
    # Given two paths, git compares them even outside a repository.
    operands = split_arguments(call.args).operands
    check_reads(call, operands, recursive=len(operands) > 1)


_SUBCOMMANDS: dict[str, Rule] = {
    **dict.fromkeys(_ONLY_LOOK.split(), _LOOKS),
    "blame": Reader(opens_files=True, risky=_RISKY),
    "branch": _lists_names,
    "tag": _lists_names,
    "diff": _diff,
    "grep": _grep,
    "config": Reader(
        risky="-e -f --edit --file --unset --unset-all --remove-section",
        operands=r"(list|(get )?[\w-]+\.[\w./-]+)?",
    ),
    "reflog": Reader(risky=_RISKY, valued="-n", operands="(show( .*)?)?"),
    "remote": Reader(operands=r"(get-url \S+)?"),
    "worktree": Reader(operands="list"),
}


def judge_git(call: Call) -> None:
    arguments = split_arguments(call.args, "-C -c --git-dir --work-tree --namespace", stop_at_operand=True)
    for option, value in arguments.options:
        if option == "-C":
            call = call.inside(folders_after_entering(value, call.state))
        elif option not in ("-P", "--no-pager", "--no-optional-locks"):
            call.ask(reasons.RISKY_OPTION, option=option)
    verb, *args = arguments.operands or ["version"]
    call = replace(call, program=f"git {verb}", args=args)
    check_mentions(call.inquiry, args, call.state)  # again, as -C may have moved the folder
    if _DISCARDS.match(" ".join(arguments.operands)):
        call.ask(reasons.DELETES if verb in ("clean", "rm") else reasons.DISCARDS, deletes=True)
    elif verb == "stash" and args[:1] in (["list"], ["show"]):
        _LOOKS(call)
    elif rule := _SUBCOMMANDS.get(verb):
        rule(call)
    else:
        call.ask(reasons.NETWORK if verb in _NETWORK else reasons.UNKNOWN_PROGRAM)
