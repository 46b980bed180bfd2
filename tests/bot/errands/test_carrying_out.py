"""The Python entry point: one task, with the service's own loop and gate."""

import asyncio
import json
import os

import psutil

from agent.records.reading import read_record
from bot.errands.batch import run_batch, with_folders
from bot.errands.errand import Attendant, Decision, Errand
from config.settings import Settings
from tests.e2e.homehand import is_running, until
from tests.e2e.test_workers import Cast, delegate
from tests.standins.model import Failure, call

LOOK = call("shell", command="cat notes.txt")
TOUCH = call("shell", command="touch made")


class Answering(Attendant):
    def __init__(self, *decisions):
        self.decisions, self.told = list(decisions), []

    async def approve(self, approval, language):
        return self.decisions.pop(0)

    def tell(self, progress):
        self.told.append(progress)


async def test_an_outcome_has_the_answer_the_figures_and_a_record_without_secrets(house, model):
    (house.folder / "notes.txt").write_text(f"milk {model.key}")
    house.tables["records"] = {"prompts": True}
    model.script(LOOK, TOUCH, call("send_file", path="hi.txt"), "You need milk.", "Hello.")
    (house.folder / "hi.txt").write_text("hi")
    before, output, attendant = dict(os.environ), house.folder / "out", Answering(Decision(True, "me"))
    outcome = await house.run(f"what do I need? {model.key}", attendant, output=output)

    assert (outcome.status, outcome.answer, outcome.exit_code) == ("done", "You need milk.", 0)
    assert (outcome.totals.steps, outcome.tools) == (4, ("shell", "shell", "send_file"))
    assert outcome.totals.input_tokens > outcome.totals.output_tokens > 0
    assert [(detail, answer) for _, detail, answer in outcome.approvals] == [("touch made", "allowed")]
    assert (house.folder / "made").exists()
    assert [file.read_text() for file in outcome.files] == ["hi"]
    assert not any("You need milk" in told or "/allow" in told for told in attendant.told)
    assert json.loads((output / "result.json").read_text()) == outcome.as_json()
    assert dict(os.environ) == before
    (kept,) = house.home.records.iterdir()
    for folder in (kept, outcome.record):
        record = read_record(folder)
        assert (record.status, record.totals) == ("done", outcome.totals)
        prompts = [entry.prompt for entry in record.entries if entry.kind == "model"]
        assert ["[system]" in prompt for prompt in prompts] == [True, False, False, False]
        assert "milk" in prompts[1]
        assert model.key not in (folder / "record.jsonl").read_text()

    again = await house.run("hi", output=output)
    assert "milk" not in model.requests[-1].text
    assert "schedule" not in model.requests[-1].text  # it would not be there when the task is due
    assert read_record(again.record).totals.steps == 1


async def test_with_nobody_to_ask_a_confirm_is_a_refusal(house, model):
    model.script(TOUCH)
    outcome = await house.run("make it")
    assert (outcome.status, outcome.exit_code, outcome.approvals[0][2]) == ("failed", 1, "rejected")
    assert not (house.folder / "made").exists()
    assert not any(entry.prompt for entry in read_record(outcome.record).entries)


async def test_a_task_that_was_refused_its_last_step_is_not_done(house, model):
    model.script(TOUCH, "Then I cannot.")
    outcome = await house.run("make it", Answering(Decision(False, "me", "not today")))
    assert (outcome.status, outcome.answer) == ("failed", "Then I cannot.")
    assert "not today" in model.requests[1].last_text


async def test_workers_are_waited_for_and_share_the_step_limit(house, model):
    (house.folder / "notes.txt").write_text("milk")
    Cast(model, main=[delegate(alpha="research"), "It says milk."], alpha=[LOOK, "milk"])
    outcome = await house.run("ask a worker", max_steps=4)
    assert (outcome.status, outcome.answer, outcome.totals.steps) == ("done", "It says milk.", 4)

    Cast(model, main=[delegate(alpha="research")], alpha=[LOOK] * 5)
    outcome = await house.run("ask a worker", max_steps=3)
    assert (outcome.status, outcome.exit_code, outcome.totals.steps) == ("out_of_steps", 1, 3)
    assert "limit of 3 steps" in outcome.answer


async def test_a_model_error_is_a_runtime_error_and_is_not_resumed_by_the_next(house, model):
    model.script(Failure(401, "Incorrect API key provided.", "invalid_api_key"), "Hello.")
    outcome = await house.run("first")
    assert (outcome.status, outcome.exit_code) == ("error", 3)
    assert "key" in outcome.answer
    assert "/resume" not in outcome.answer
    assert (await house.run("second")).answer == "Hello."
    assert len(model.requests) == 2
    assert "first" not in model.requests[1].last_text


async def test_preparation_comes_first_and_its_failure_calls_no_model(house, model):
    folder = house.folder / "it's here"
    folder.mkdir()
    model.script("Read.")
    given = {"folder": folder, "attachments": (folder / "a.txt",)}
    outcome = await house.run("read it", prepare=("echo plums > a.txt",), **given)
    assert (outcome.status, outcome.totals.steps, outcome.approvals) == ("done", 1, ())
    assert "a.txt" in model.requests[0].last_text
    assert (house.home.received / "a.txt").read_text() == "plums\n"
    requests = {read_record(record).request.text for record in house.home.records.iterdir()}
    assert requests == {"Preparation: echo plums > a.txt", "read it"}

    outcome = await house.run("read it", prepare=("echo no luck; exit 4", "touch later"), **given)
    assert (outcome.status, len(model.requests)) == ("error", 1)
    assert "no luck\n" in outcome.answer
    assert not (folder / "later").exists()


async def test_stopping_ends_the_commands_too(house, model):
    model.script(call("shell", command="echo $$ > pid; exec sleep 600"))
    house.tables["shell"] = {"rehearsal_seconds": 0}
    stop, pid = asyncio.Event(), house.folder / "pid"
    running = asyncio.create_task(house.run("sleep", Answering(Decision(True, "me")), stop))
    await until(lambda: pid.exists() and pid.read_text())
    sleeper = next(
        p.pid for p in psutil.Process().children(recursive=True) if p.cmdline() == ["sleep", "600"]
    )
    stop.set()
    outcome = await running
    assert (outcome.status, outcome.exit_code) == ("stopped", 130)
    assert read_record(outcome.record).status == "stopped"
    assert not is_running(sleeper)


async def test_a_batch_ends_at_its_first_failure(house, model, monkeypatch):
    monkeypatch.setattr("bot.errands.carrying_out.start_logging", lambda *_, **__: None)  # pytest's stays
    monkeypatch.setattr(os, "environ", house.environment)
    model.script("One.", Failure(401, "No.", "invalid_api_key"))
    output, settings = house.folder / "out", Settings.model_validate(house.tables)
    tasks = with_folders([Errand("go", name=name) for name in "abc"], output)
    summary = await run_batch(house.home, settings, tasks, output, asyncio.Event(), go_on=False)
    assert [task["status"] for task in summary["tasks"]] == ["done", "error", "skipped"]
    assert (summary["exit_code"], len(model.requests)) == (3, 2)
    assert json.loads((output / "summary.json").read_text()) == summary
    assert sorted(path.name for path in output.iterdir()) == ["a", "b", "summary.json"]


async def test_a_blocked_last_step_is_named_as_the_cause_whatever_the_answer_claims(house, model):
    model.script(call("shell", command="rm -rf old"), "All gone.")
    outcome = await house.run("clear it", attendant := Answering())
    assert (outcome.status, outcome.answer) == ("failed", "All gone.")
    assert attendant.told[-1].startswith("The last step was refused: Blocked because rm")
