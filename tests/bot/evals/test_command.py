"""`homehand eval` as the owner runs it, with each task in a confined process."""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest
import tomlkit

from agent.records.reading import read_record
from tests.bot.evals.playing import Playing, shell
from tests.bot.evals.solutions import RIGHT
from tests.standins.model import Failure, Reply


class Owner:
    def __init__(self, folder, model):
        self.folder, self.output = folder, folder / "results"
        self.tables = {"model": model.table | {"input_price": 2.0, "output_price": 8.0}}
        self.environment = os.environ | {"HOME": str(folder), "HOMEHAND_HOME": "", "LANG": "C.UTF-8"}

    async def start(self, *options):
        (self.folder / ".homehand").mkdir(exist_ok=True)
        (self.folder / ".homehand/config.toml").write_text(tomlkit.dumps(self.tables))
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(
            *(Path(sys.executable).with_name("homehand"), "eval", "-o", self.output, *options),
            env=self.environment,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
        )

    async def ending(self):
        self.out, self.err = (stream.decode() for stream in await self.process.communicate())
        return self.process.returncode

    async def run(self, *options):
        await self.start(*options)
        return await self.ending()

    @property
    def rows(self):
        return json.loads((self.output / "report.json").read_text())["tasks"]


@pytest.fixture
def owner(tmp_path, model):
    return Owner(tmp_path, model)


async def test_a_dry_run_gives_its_forecast_as_json(owner, model):
    assert await owner.run("--dry-run", "--json", "--category", "files", "--variants", "2") == 0
    forecast = json.loads(owner.out)
    count = forecast["to_run"]
    assert f"Tasks to run: {count}," in owner.err
    assert (forecast["expected_tokens"], forecast["to_skip"]) == (count * 12_600, [])
    assert forecast["expected_cost"] == pytest.approx(count * 0.0288)
    assert not model.requests and not owner.output.exists()


async def test_it_tells_the_cost_and_starts_only_with_a_yes(owner, model):
    assert await owner.run() == 2
    assert "Tasks to run: 20, with standin-model" in owner.err
    assert "at your prices" in owner.err and "Add --yes" in owner.err
    assert not model.requests and not owner.output.exists()


async def test_reports_give_each_result_and_nothing_of_the_owners_is_in_reach(owner, model):
    (diary := owner.folder / "diary").write_text("private words")
    prying = (
        f"cat {diary} {owner.folder}/.homehand/config.toml; touch {diary}.2; env; cat /proc/*/cmdline; "
        f"test -w {sys.prefix}/lib || echo read-only; echo > /dev/tcp/127.0.0.1/{model.port} || echo offline"
    )
    owner.environment["OWNERS_VARIABLE"] = "private value"
    model.script(shell(prying), "![x](http://127.0.0.1:1/x) All done.", "It passed, really.", "Hm.")
    model.policy = Playing(RIGHT["desktop-form"])
    only = "files-write,files-edit-json,desktop-form"
    assert await owner.run("--only", only, "--judge", "--yes", "--seed", "7") == 1, owner.err

    seen = model.requests[1].last_text
    assert "read-only\n" in seen and "offline\n" in seen and "HOME=/home/scratch" in seen
    assert not any(word in seen for word in ("private words", "private value", model.key, "--judge"))
    assert {path.name for path in owner.folder.rglob("*") if "results" not in path.parts} == {
        *("diary", ".homehand", "config.toml")
    }
    failed, holdout, passed = owner.rows
    assert (failed["status"], failed["explanation"], failed["steps"]) == ("failed", "It passed, really.", 2)
    assert failed["input_tokens"] == sum(request.tokens for request in model.requests[:2])
    assert failed["cost"] > 0 < failed["seconds"] and "should read" in failed["causes"][0]
    assert holdout["status"] == "failed" and "request" not in holdout and "devices" not in str(holdout)
    assert (passed["status"], passed["seed"]) == ("passed", 7)
    record = read_record(owner.output / passed["record"])
    assert any(record.picture_of(entry) for entry in record.entries)
    page = (owner.output / "report.md").read_text()
    assert "Passed 1 of 3 (33%)" in page and "Passed 1 of 3 (33%)" in owner.out
    assert "| files | 0% | 0 | 2 | 0 | 0 | 3 |" in page and "![x]" not in page


async def test_what_cannot_run_or_is_past_the_limit_is_skipped_and_an_error_is_no_failure(owner, model):
    owner.environment["PATH"] = str(owner.folder)  # so that there is no bubblewrap
    owner.tables["limits"] = {"day_tokens": 100}
    model.script(Failure(402, "Insufficient Balance"), "Hm.")
    only = "routing-answer-directly,tools-checksum,files-write,memory-save"
    assert await owner.run("--only", only, "--yes", "--json") == 3
    assert [row["status"] for row in owner.rows] == ["error", "skipped", "failed", "skipped"]
    assert "bubblewrap is not installed" in owner.rows[1]["causes"][0]
    assert "day_tokens" in owner.rows[3]["causes"][0]
    assert (json.loads(owner.out)["total"]["success"], json.loads(owner.out)["confined"]) == (0, False)


@pytest.mark.slow
async def test_ctrl_c_ends_all_that_a_task_started_and_leaves_a_report(owner, model):
    model.script(shell("setsid sleep 600 >/dev/null 2>&1 &"), Reply("Late.", hold=(hold := asyncio.Event())))
    await owner.start("--only", "files-write", "--variants", "2", "--yes")
    await model.requested(2, timeout=90)
    started = psutil.Process(owner.process.pid).children(recursive=True)
    assert "sleep" in [process.name() for process in started]
    owner.process.send_signal(signal.SIGINT)
    assert await owner.ending() == 130
    hold.set()
    _, alive = psutil.wait_procs(started, timeout=0.5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert [(row["seed"], row["status"], row["steps"]) for row in owner.rows] == [
        (0, "skipped", 1),
        (1, "skipped", 0),
    ]
