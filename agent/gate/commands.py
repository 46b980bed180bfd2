"""The shell judge, loaded with its parser only when a first command needs it."""

from agent.gate.places import Places
from agent.gate.verdict import Verdict


def judge_command(command: str, places: Places) -> Verdict:
    """Blocks: for under a millisecond as a rule, and most of a second at worst."""
    from agent.gate import shell

    return shell.judge_command(command, places)
