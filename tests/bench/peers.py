"""Measure Homehand beside nanobot, over a loopback Telegram and an instant model."""

import argparse
import asyncio
import os
import sys
import tempfile
from pathlib import Path

from tests.bench import machine, nanobot_setup, report
from tests.bench.contenders import Contender, Homehand, Nanobot
from tests.bench.measure import Figures, measure


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "homehand-bench"
    parser = argparse.ArgumentParser(prog="python -m tests.bench.peers", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--only", choices=["homehand", "nanobot"], help="measure just one of them")
    parser.add_argument("--nanobot-env", type=Path, metavar="DIR", help="reuse this virtual environment")
    parser.add_argument(
        "--cache",
        type=Path,
        default=cache,
        metavar="DIR",
        help="holds nanobot and the scratch homes, so it must be on a real disk (default: %(default)s)",
    )
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def prepare_contenders(arguments: argparse.Namespace, cache: Path) -> list[Contender]:
    contenders: list[Contender] = [] if arguments.only == "nanobot" else [Homehand()]
    if arguments.only != "homehand":
        environment = nanobot_setup.ensure_environment(cache, arguments.nanobot_env)
        contenders.append(Nanobot(environment, nanobot_setup.ensure_tokenizer(cache, environment)))
    return contenders


def leave_the_network(arguments: argparse.Namespace) -> None:
    """Start this command again in a namespace that has only loopback. It finds the cache filled."""
    if arguments.isolated:
        machine.bring_up_loopback()
    elif prefix := machine.isolating_command():
        os.execvp(
            prefix[0], [*prefix, sys.executable, "-m", "tests.bench.peers", *sys.argv[1:], "--isolated"]
        )
    elif arguments.only != "homehand":
        sys.exit("nanobot runs only in a network namespace, and `unshare` gave none. Try --only homehand.")


async def run_rounds(contenders: list[Contender], count: int, scratch: Path) -> dict[str, list[Figures]]:
    rounds: dict[str, list[Figures]] = {contender.name: [] for contender in contenders}
    for number in range(1, count + 1):
        # Taking turns to go first spreads the machine's drift over both.
        for contender in contenders if number % 2 else reversed(contenders):
            print(f"Round {number} of {count}: {contender.name}", file=sys.stderr)
            home = scratch / f"{type(contender).__name__.lower()}-{number}"
            rounds[contender.name].append(await measure(contender, home))
    return rounds


def main() -> None:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    filesystem = machine.filesystem(cache)
    if filesystem in ("tmpfs", "ramfs"):
        sys.exit(f"{cache} is in memory, where a commit costs nothing. Give --cache a folder on a disk.")
    contenders = prepare_contenders(arguments, cache)
    leave_the_network(arguments)

    with tempfile.TemporaryDirectory(prefix="run-", dir=cache) as scratch:
        fsync = machine.fsync_seconds(Path(scratch))
        rounds = asyncio.run(run_rounds(contenders, arguments.rounds, Path(scratch)))
    print(report.table(rounds))
    print(f"\nRounds: {arguments.rounds}. Each figure is their median, with the range in brackets.")
    print(f"{machine.hardware()}. One fsync takes {fsync * 1000:.2f} ms on the scratch disk ({filesystem}).")


if __name__ == "__main__":
    main()
