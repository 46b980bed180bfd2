"""What `homehand eval` does, from its options to an exit code."""

import asyncio
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from agent.messages import Usage
from agent.models.team import open_model
from agent.spending.ledger import cost_of
from agent.spending.wording import money, short_count
from bot.display import one_line
from bot.errands.carrying_out import write_json
from bot.errands.checking import check_output
from bot.errands.errand import UsageError
from bot.errands.terminal import note, stop_at_signals
from bot.evals import reports
from bot.evals.confinement import Place
from bot.evals.evaluating import Evaluation, Result
from bot.evals.task import Task
from bot.evals.wire import tables_of
from bot.setup.console import terminal_language
from config.disk import write_whole
from config.home import Home
from config.language import Phrase
from config.settings import Settings
from config.vault_access import with_vault

# A guess at a task, for the notice: about twice the calls of its shortest solution.
_ON_DESKTOP, _ELSEWHERE = Usage(input=45_000, output=1500), Usage(input=12_000, output=600)

_NO_MODEL = Phrase(
    "No model is set up. `homehand setup` adds one.", "还没有配置模型，可运行 `homehand setup` 添加。"
)
_PLAN = Phrase(
    "Tasks to run: {count}, with {models}. Your provider charges for them as for any other.\n"
    "Expect roughly {tokens} tokens{cost}, and several times that if the model goes astray.\n"
    "{cap} This is counted apart from the service's use, and /usage does not show it.",
    "将用 {models} 运行 {count} 个任务，模型服务商会照常收费。\n"
    "预计约 {tokens} 个 token{cost}；模型走弯路时可能是它的几倍。\n"
    "{cap}这些用量与服务的用量分开计算，/usage 不会显示。",
)
_COST = Phrase(" ({amount} at your prices)", "（按你设置的价格为 {amount}）")
_CAP = Phrase("It ends at your daily limit: {limit}.", "达到每日上限即结束：{limit}。")
_NO_CAP = Phrase("You have set no daily limit that would end it.", "你没有设置能让它结束的每日上限。")
_WILL_SKIP = Phrase("To be skipped: {count}. {cause}", "将跳过 {count} 个。{cause}")
_GO_ON = Phrase("Start? y or n [n]:", "开始吗？y 或 n [n]：")
_NEEDS_YES = Phrase(
    "There is no terminal to ask. Add --yes to start.", "没有可询问的终端。加上 --yes 即可开始。"
)
_DECLINED = Phrase("Nothing was run.", "没有运行任何任务。")
_REPORT = Phrase("Report: {path}", "报告：{path}")


@dataclass(frozen=True)
class Options:
    seeds: Sequence[int]
    output: Path | None
    seconds: float
    judge: bool
    reveal: bool
    yes: bool
    dry_run: bool
    as_json: bool


def show_list(tasks: Sequence[Task], as_json: bool) -> None:
    rows = [{"name": t.name, "category": t.category, "part": t.part, "needs": t.needs} for t in tasks]
    lines = ("{name:34} {part:9} {needs}".format(**row) for row in rows)
    print(json.dumps(rows, indent=2) if as_json else "\n".join(lines))


def evaluate(home: Home, settings: Settings, tasks: Sequence[Task], options: Options) -> int:
    if not settings.model:
        raise UsageError(_NO_MODEL)
    began = datetime.now().astimezone()
    output = (options.output or Path(f"eval-{began:%Y-%m-%d-%H%M%S}")).absolute()
    check_output(output)
    results = [
        Result(task, seed, withheld=task.part == "holdout" and not options.reveal)
        for seed in options.seeds
        for task in tasks
    ]
    with tempfile.TemporaryDirectory(prefix="homehand-eval-") as scratch:
        place = Place.find(home, Path(scratch))
        forecast = _tell_of_cost(settings, place, [result.task for result in results])
        if options.dry_run:
            if options.as_json:
                print(json.dumps(forecast, ensure_ascii=False, indent=2))
            return 0
        if not (options.yes or _agrees()):
            note(_DECLINED)
            return 1
        models = {name: open_model(table, settings.proxy) for name, table in tables_of(settings).items()}
        mask, language = with_vault(settings.secrets(), home).mask, terminal_language()
        evaluation = Evaluation(
            settings, place, models, results, output, mask, language, options.seconds, options.judge
        )
        return asyncio.run(_carry_out(evaluation, began.isoformat(timespec="seconds"), options.as_json))


def _tell_of_cost(settings: Settings, place: Place, tasks: Sequence[Task]) -> reports.Json:
    """Returns the same, for programs."""
    tables, limits = tables_of(settings), settings.limits
    lacks = Counter(place.lack(task.needs) for task in tasks)
    guesses = [
        (_ON_DESKTOP, tables.get("vision", tables["model"]))
        if task.needs == "desktop"
        else (_ELSEWHERE, tables["model"])
        for task in tasks
        if not place.lack(task.needs)
    ]
    costs = [cost for guess in guesses if (cost := cost_of(*guess)) is not None]
    caps = [f"{short_count(limits.day_tokens)} tokens"] * bool(limits.day_tokens)
    caps += [money(limits.day_cost, limits.currency)] * bool(limits.day_cost and costs)
    tokens = sum(usage.input + usage.output for usage, _ in guesses)
    price = round(sum(costs), 6) if costs and len(costs) == len(guesses) else None
    plan = _PLAN.format(
        count=len(guesses),
        models=" + ".join(table.name for table in tables.values()),
        tokens=short_count(tokens),
        cost="" if price is None else _COST.format(amount=money(price, limits.currency)),
        cap=_CAP.format(limit=", ".join(caps)) if caps else _NO_CAP,
    )
    note(Phrase.lines([plan, *(_WILL_SKIP.format(count=n, cause=lack) for lack, n in lacks.items() if lack)]))
    return {
        "to_run": len(guesses),
        "models": {role: table.name for role, table in tables.items()},
        "expected_tokens": tokens,
        "expected_cost": price,
        "currency": limits.currency,
        "to_skip": [{"count": n, "cause": lack[terminal_language()]} for lack, n in lacks.items() if lack],
    }


def _agrees() -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(_NEEDS_YES)
    print(_GO_ON[terminal_language()], end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes", "是")


async def _carry_out(evaluation: Evaluation, began: str, as_json: bool) -> int:
    output, language, stop = evaluation.output, evaluation.language, stop_at_signals()
    numbers = {id(result): number for number, result in enumerate(evaluation.results, 1)}

    def write() -> reports.Json:
        write_json(output / "report.json", report := reports.as_json(evaluation, began))
        write_whole(output / "report.md", reports.as_markdown(report, language).encode(errors="replace"))
        return report

    def after_each(result: Result) -> None:
        if result.verdict.seconds is None:  # it was skipped before it began
            return
        write()
        causes = "".join(f" · {one_line(cause, 200)}" for cause in reports.causes_of(result, evaluation)[:1])
        status = reports.STATUSES[result.verdict.status][language]
        note(f"[{numbers[id(result)]}/{len(numbers)}] {result.task.name}: {status}{causes}")

    output.mkdir(parents=True, exist_ok=True)
    write()
    try:
        await evaluation.run(stop, after_each)
    finally:
        for model in evaluation.models.values():
            await model.close()
    total = (report := write())["total"]
    lines = [*reports.summary(report, language), _REPORT.format(path=output / "report.md")[language]]
    print(json.dumps(report, ensure_ascii=False, indent=2) if as_json else "\n".join(lines), flush=True)
    if stop.is_set():
        return 130
    return (
        3
        if total["error"] or total["success"] is None or evaluation.cut_short
        else int(bool(total["failed"]))
    )
