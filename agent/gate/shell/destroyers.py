"""Programs that delete, move, overwrite or wipe."""

import re

from agent.gate.shell import reasons
from agent.gate.shell.inquiry import UNKNOWN, Call, Rule
from agent.gate.shell.options import split_arguments
from agent.gate.shell.paths import check_reads, check_removals, check_writes, is_disk
from config.language import Phrase

_TAR_SHOWS = {"-t", "--list", "-O", "--to-stdout"}


def _rm(call: Call) -> None:
    arguments = split_arguments(call.args)
    recursive = bool(arguments.find("-r -R --recursive"))
    call.ask(reasons.DELETES, deletes=True)
    check_removals(call, arguments.operands, recursive=recursive)
    if recursive and arguments.find("-f --force"):
        call.block(reasons.FORCED_DELETE)


def _delete_entries(call: Call) -> None:
    call.ask(reasons.DELETES, deletes=True)
    check_removals(call, call.args, recursive=False)


def _delete_trees(call: Call) -> None:
    call.ask(reasons.DELETES, deletes=True)
    check_removals(call, call.args, recursive=True)
    _block_disks(call)


def _discard_content(call: Call) -> None:
    call.ask(reasons.DISCARDS, deletes=True)
    check_removals(call, call.args, recursive=False)
    _block_disks(call)


def _block_disks(call: Call) -> None:
    if any(is_disk(call, word) for word in call.args):
        call.block(reasons.WIPES_DISK)


def _sources_and_destinations(call: Call) -> tuple[list[str], list[str]]:
    arguments = split_arguments(call.args, "-t -S --target-directory --suffix")
    if folders := arguments.values("-t --target-directory"):
        return arguments.operands, folders
    return arguments.operands[:-1], arguments.operands[-1:]


def _mv(call: Call) -> None:
    sources, destinations = _sources_and_destinations(call)
    discards = destinations == ["/dev/null"]
    call.ask(reasons.DISCARDS if discards else reasons.CHANGES_FILES, deletes=discards)
    check_removals(call, sources, recursive=True)
    check_writes(call, destinations)


def _cp(call: Call) -> None:
    sources, destinations = _sources_and_destinations(call)
    discards = sources in (["/dev/null"], ["/dev/zero"])
    call.ask(reasons.DISCARDS if discards else reasons.CHANGES_FILES, deletes=discards)
    check_writes(call, destinations)


def _dd(call: Call) -> None:
    settings = {name: value for name, _, value in (word.partition("=") for word in call.args)}
    blanks = "of" in settings and re.fullmatch(r"/dev/(null|zero|u?random)", settings.get("if", ""))
    call.ask(reasons.DISCARDS if blanks else reasons.CHANGES_FILES, deletes=bool(blanks))
    target = settings.get("of", "/dev/null")
    check_writes(call, [re.sub(r"^~(?=/)", lambda _: str(call.inquiry.places.user_home), target)])


def _rsync(call: Call) -> None:
    arguments = split_arguments(call.args, "-e -f --rsh --filter --exclude --include")
    mirrors = any(name.startswith("--del") for name, _ in arguments.options)
    moves = bool(arguments.find("--remove-source-files --remove-sent-files"))
    call.ask(reasons.DELETES if mirrors or moves else reasons.CHANGES_FILES, deletes=mirrors or moves)
    sources, destinations = arguments.operands[:-1], arguments.operands[-1:]
    # Without the slash, the source becomes a folder inside the destination and the rest is left alone.
    if mirrors and any(source.endswith(("/", ".")) for source in sources):
        check_removals(call, destinations, recursive=True)
    if moves:
        check_removals(call, sources, recursive=True)


def _tar(call: Call) -> None:
    args = list(call.args)
    if args and not args[0].startswith("-"):  # in the old style, "f" need not be the last letter
        args[0] = "-" + "".join(sorted(args[0], key=lambda letter: letter == "f"))
    arguments = split_arguments(args, "-f -C --file --directory")
    archives = arguments.values("-f --file")
    if arguments.find("--remove-files --delete --recursive-unlink"):
        call.ask(reasons.DELETES, deletes=True)
        check_removals(call, arguments.operands, recursive=True)
    if arguments.find("-c --create"):
        check_writes(call, archives)
    given = {name for name, _ in arguments.options}
    only_shows = given & _TAR_SHOWS and given <= _TAR_SHOWS | {"-x", "-f", "--file", "-v", "-z", "-j", "-J"}
    # "host:file" names an archive on another computer.
    if not only_shows or any(":" in word or UNKNOWN in word for word in call.args):
        call.ask(reasons.CHANGES_FILES)
    check_reads(call, archives + arguments.operands)


def _gio(call: Call) -> None:
    if call.args and call.args[0] in ("trash", "remove", "rm"):
        _delete_trees(call)
    call.ask(reasons.UNKNOWN_PROGRAM)


def _deletes_with(pattern: str) -> Rule:
    """A program that is never safe, and deletes when its command line matches."""

    def judge(call: Call) -> None:
        if re.search(pattern, " ".join(call.args)):
            call.ask(reasons.DELETES, deletes=True)
        call.ask(reasons.UNKNOWN_PROGRAM)

    return judge


def _wipes_with(pattern: str, reason: Phrase = reasons.WIPES_DISK) -> Rule:
    """A program that has milder uses too."""

    def judge(call: Call) -> None:
        if re.search(pattern, " ".join(call.args)):
            call.block(reason)
        call.ask(reasons.UNKNOWN_PROGRAM)

    return judge


def _wipes(call: Call) -> None:
    call.block(reasons.WIPES_DISK)


RULES: dict[str, Rule] = {
    "rm": _rm,
    "mv": _mv,
    "dd": _dd,
    "rsync": _rsync,
    "tar": _tar,
    **dict.fromkeys(("cp", "install", "ddrescue"), _cp),
    **dict.fromkeys(("rmdir", "unlink", "trash-empty", "trash-rm"), _delete_entries),
    **dict.fromkeys(("trash", "trash-put", "gvfs-trash", "srm", "wipe", "rimraf"), _delete_trees),
    **dict.fromkeys(("shred", "truncate"), _discard_content),
    **dict.fromkeys(("mkfs", "mke2fs", "mkdosfs", "mkntfs", "mkswap", "newfs"), _wipes),
    **dict.fromkeys(("wipefs", "blkdiscard", "nwipe", "pvcreate", "lvremove", "vgremove"), _wipes),
    "gio": _gio,
    "rclone": _deletes_with(r"\b(delete|deletefile|purge|sync|rmdirs?)\b"),
    "zip": _deletes_with(r"(^| )(-[a-zA-Z]*[md]|--move|--delete)"),
    **dict.fromkeys(("docker", "podman"), _deletes_with(r"(^| )(rm|rmi|prune)\b")),
    "badblocks": _wipes_with(r"(^| )-[a-z]*w"),
    "cryptsetup": _wipes_with(r"\b(luksFormat|luksErase|erase)\b"),
    "diskutil": _wipes_with(r"(?i)\b(erase|zero|random|secureErase|partitionDisk|reformat|deleteContainer)"),
    "hdparm": _wipes_with(r"--security-erase|--trim-sector"),
    "nvme": _wipes_with(r"\b(format|sanitize)\b"),
    "parted": _wipes_with(r"\b(mklabel|mktable|rm)\b"),
    "sfdisk": _wipes_with(r"--delete|--wipe|^/dev/\S+$"),
    "sgdisk": _wipes_with(r"(^| )(-[a-zA-Z]*[Zzod]|--zap|--clear|--delete)"),
    **dict.fromkeys(("zpool", "zfs"), _wipes_with(r"\bdestroy\b")),
    **dict.fromkeys(("userdel", "deluser"), _wipes_with(r"(^| )(-[a-z]*r|--remove)", reasons.WIPES_HOME)),
}
