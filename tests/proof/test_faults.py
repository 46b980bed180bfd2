"""A short fault run, and one that shows that its counters count."""

import pytest

from tests.e2e.faults.altered import alter
from tests.proof import counting
from tests.proof.faults import FaultRun, fault_run
from tests.proof.owners import Request
from tests.proof.world import world_in
from tests.standins.model import Reply


async def test_a_short_run_loses_and_repeats_nothing(tmp_path):
    counts = await fault_run(tmp_path, messages=36, kills=3, seed=10, owners_each=2, patience=60)
    assert counts.broken_promises == {}
    assert (counts.requests, counts.faults["kills"], counts.effects > 5) == (36, 3, True)
    assert all(counts.faults.get(kind) for kind in ("outages", "429s", "redeliveries")), counts.faults


async def test_neither_a_redelivery_nor_a_late_reply_makes_good_a_loss(tmp_path):
    async with world_in(tmp_path, owners_each=2) as world:
        alter(world.bot, deaf_once_to="m0000[024]")  # of one owner on each platform
        run = FaultRun(world, seed=1, patience=3, rest=0)
        world.model.policy = lambda asked: Reply("answer m00001.", delay=3)
        for number in (0, 1, 2, 4):
            request, owner = Request(f"m{number:05}", "ask"), run.owners[number]
            run.requests[request.tag] = (request, owner)
            owner.give(request)
        await run.run(messages=0, kills=0)
        assert counting.count(run, world).lost == [*run.requests]
        assert len(world.model.requests) == 1
        assert "answer m00001." in world.platforms["telegram"].transcript()


@pytest.mark.slow
async def test_with_safeguards_taken_out_every_counter_counts(tmp_path):
    counts = await fault_run(
        tmp_path,
        messages=24,
        kills=1,
        seed=1,
        owners_each=2,
        patience=4,
        deaf_to="m00000",
        dedupe_taken_out=True,
        approvals_taken_out=True,
        dying_once_with_wechat_in_hand=tmp_path / "died",
    )
    assert "m00000" in counts.lost
    assert counts.lost_in_wechats_gap > 0
    assert counts.repeated_effects
    assert counts.unapproved_effects
    assert sum(counts.duplicate_replies.values()) > 0
