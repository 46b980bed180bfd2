"""Judging a fault run by the chats and by the files that its commands append to."""

import re
from collections import Counter
from dataclasses import dataclass

from tests.proof.owners import EFFECTS


@dataclass
class Counts:
    """Each list holds the tags of requests."""

    requests: int
    messages: int  # with the owners' answers and their /resume
    faults: dict[str, int]
    lost: list[str]  # no reply came in time, or one that claims an effect which is missing
    lost_in_wechats_gap: int  # killed between receipt and commit, and then written again
    effects: int
    in_doubt: int  # the owner was told that it may have happened
    repeated_effects: list[str]
    unapproved_effects: list[str]
    duplicate_replies: dict[str, int]  # by platform
    halted_for_crashes: int
    left_unfinished: list[str]  # what still held work at the end
    tracebacks: int
    refused_by_standins: list[str]

    @property
    def broken_promises(self):
        """Telegram and WeChat have no way to drop a reply that is sent twice."""
        found = {
            "lost": self.lost,
            "repeated": self.repeated_effects,
            "unapproved": self.unapproved_effects,
            "duplicates on Feishu": self.duplicate_replies["feishu"],
            "unfinished": self.left_unfinished,
            "crashes": self.faults.get("crashes"),
            "tracebacks": self.tracebacks,
            "refused": self.refused_by_standins,
        }
        return {name: value for name, value in found.items() if value}


def count(run, world):
    # A command that was ended between making its file and writing to it has begun once.
    files = (world.bot.home / EFFECTS).iterdir()
    effects = Counter({file.name: max(len(file.read_text().split()), 1) for file in files})
    chats = {owner: [sent.text for sent in owner.shown()] for owner in run.owners}
    lost, unapproved, in_doubt, duplicates = [], [], 0, dict.fromkeys(world.platforms, 0)
    for tag, (request, owner) in run.requests.items():
        about_it = [text for text in chats[owner] if tag in text]
        replies = sum(map(request.is_reply, about_it))
        doubted = any("may have happened" in text for text in about_it)
        in_doubt += doubted
        effect_is_missing = request.kind in ("sh", "allow") and not (effects[tag] or doubted)
        if request.given_up or not replies or effect_is_missing:
            lost.append(tag)
        if request.done_before_allowed or (effects[tag] and not (request.kind == "sh" or request.allowed)):
            unapproved.append(tag)
        duplicates[owner.seat.platform] += max(replies - 1, 0)
    refusals = [each for standin in (*world.platforms.values(), world.model) for each in standin.refusals]
    return Counts(
        requests=len(run.requests),
        messages=sum(len(owner.said) for owner in run.owners),
        faults=dict(run.faults),
        lost=lost,
        lost_in_wechats_gap=run.in_wechats_gap,
        effects=len(effects),
        in_doubt=in_doubt,
        repeated_effects=[tag for tag, times in effects.items() if times > 1],
        unapproved_effects=unapproved,
        duplicate_replies=duplicates,
        halted_for_crashes=sum("crashing" in text for owner in run.owners for text in owner.halts),
        left_unfinished=run.unfinished(),
        tracebacks=world.bot.output.count("Traceback"),
        # After a restart, the bot cannot know that an edit would change nothing, or a reaction has gone.
        refused_by_standins=[each for each in refusals if not re.search("not modified|^unreact", each)],
    )
