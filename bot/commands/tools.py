"""/tools."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from agent.actions import ToolError
from agent.computer import Computer
from agent.gate.verdict import Level, Verdict
from agent.gate.weighing import standing
from bot.commands.entry import Entry
from bot.commands.turn import Turn
from bot.display import one_line
from bot.parts import Parts
from channels.messages import Chat, Outgoing, Piece
from config.language import Language, Phrase

if TYPE_CHECKING:
    from agent.extensions.connection import Connection

_PATIENCE_SECONDS = 5  # for a slow server, before the others are listed without it
_SHOWN_PROBLEMS, _SHOWN_NAMES = 10, 150

_SAFE, _CONFIRM, _BLOCKED = Phrase("safe", "安全"), Phrase("confirm", "需确认"), Phrase("blocked", "已阻止")
_BY_CALL = Phrase("by the call", "视调用而定")
_SAFE_BY_VALUES = Phrase("safe, unless a value is not", "安全，除非参数有风险")
_NAMED = {Level.SAFE: _SAFE, Level.CONFIRM: _CONFIRM, Level.BLOCKED: _BLOCKED}
# Any other built-in tool is judged by the call.
_READING = "list_files read_file screenshot search_files send_file web_search"  # on the computer
_CHANGING = "delete edit_file move python remove_skill write_file"
_HARMLESS = "ask_owner finish list_tasks load_tools read_memory search_chats skill steer_worker"

_BUILT_IN, _CUSTOM = Phrase("Built in", "内置工具"), Phrase("Your own", "自定义工具")
_SERVER = Phrase("MCP: {id}", "MCP 服务器：{id}")
_GROUP = Phrase("{level}: {names}", "{level}：{names}")
_OFF = Phrase("MCP servers that are switched off: {names}", "已停用的 MCP 服务器：{names}")
_ASKING = Phrase("Asking the MCP servers for theirs: {names}…", "正在向 MCP 服务器查询：{names}……")
_NO_TOOLS = Phrase("It has no tools.", "它没有工具。")
_LEFT_OUT = Phrase("left out, as {cause}", "已跳过，因为{cause}")
_OUT_OF_REACH = Phrase("⚠️ Out of reach: {cause}.", "⚠️ 无法使用：{cause}。")
_NO_SEARCH_KEY = Phrase("off, until [search] has a Tavily key", "未启用，需在 [search] 中填入 Tavily 密钥")
_MORE = Phrase("{count} more", "另有 {count} 个")
_ONLY_DANGEROUS = Phrase(
    'With confirm = "dangerous", ordinary changes go ahead unasked.',
    'confirm 设为 "dangerous"，普通的改动不会询问。',
)

Section = tuple[Phrase | None, list[Phrase]]


async def tools(turn: Turn) -> None:
    computer, parts = turn.parts.computer, turn.parts
    shelf = computer.extensions
    shelf.follow_file()
    sections = [_built_in(computer), *await asyncio.to_thread(_custom, computer)]
    sections += [_served(connection, computer) for connection in shelf.connections if connection.is_up]
    notes = [Phrase("⚠️ {it}", "⚠️ {it}").format(it=each) for each in shelf.problems[:_SHOWN_PROBLEMS]]
    if computer.settings.approvals.confirm == "dangerous":
        notes.append(_ONLY_DANGEROUS)
    if shelf.switched_off:
        notes.append(_OFF.format(names=_listed(server.id for server in shelf.switched_off)))
    if waiting := [connection for connection in shelf.connections if not connection.is_up]:
        notes.append(_ASKING.format(names=_listed(connection.server.id for connection in waiting)))
        # A server takes seconds to start, for which /stop must not wait.
        turn.writes.after_commit(
            lambda: parts.background.start(_add_servers(parts, turn.message.chat, waiting))
        )
    turn.send(_message([*sections, *[(None, notes)] * bool(notes)], turn.language))


async def _add_servers(parts: Parts, chat: Chat, connections: list[Connection]) -> None:
    async def asked(connection: Connection) -> Section:
        connection.try_again_now()
        with contextlib.suppress(ToolError):
            await connection.tools()
        return _served(connection, parts.computer)

    async with asyncio.TaskGroup() as group:
        waiting = [group.create_task(asked(connection)) for connection in connections]
        for patience in (_PATIENCE_SECONDS, None):
            done = (await asyncio.wait(waiting, timeout=patience))[0] if waiting else set()
            if sections := [task.result() for task in waiting if task in done]:
                writes = parts.database.batch()
                parts.outbox.add(writes, chat, _message(sections, parts.sessions.language(chat)))
                await writes.commit()
            waiting = [task for task in waiting if task not in done]


def _built_in(computer: Computer) -> Section:
    from agent.extensions.given import built_in_names
    from agent.tools.search import WebSearch, search_is_set_up

    levels = dict.fromkeys(built_in_names(), _BY_CALL) | dict.fromkeys(_HARMLESS.split(), _SAFE)
    levels |= dict.fromkeys(_READING.split(), _in_force(Level.SAFE, computer))
    levels |= dict.fromkeys(_CHANGING.split(), _CONFIRM)
    if not search_is_set_up(computer.settings):
        levels[WebSearch.name] = _NO_SEARCH_KEY
    return _BUILT_IN, [*_grouped(sorted(levels.items()))]


def _custom(computer: Computer) -> list[Section]:
    """Blocks."""
    approvals, levels = computer.settings.approvals, []
    for tool in computer.extensions.custom_tools():
        level = standing(tool.usual_verdict(computer.places, approvals.rules), approvals).level
        names = " ".join(tool.template.names)
        named = _SAFE_BY_VALUES if level is Level.SAFE and names else _NAMED[level]
        levels.append((f"{tool.name}({names})" if names else tool.name, named))
    return [(_CUSTOM, [*_grouped(levels)])] if levels else []


def _served(connection: Connection, computer: Computer) -> Section:
    title, offer = _SERVER.format(id=one_line(connection.server.id)), connection.offer
    if not connection.is_up:
        return title, [_OUT_OF_REACH.format(cause=connection.cause)]
    levels = [(tool.own_name, _in_force(tool.level, computer)) for tool in offer.tools]
    levels += [(name, _BLOCKED) for name in offer.blocked]
    levels += [(name, _LEFT_OUT.format(cause=cause)) for name, cause in offer.left_out.items()]
    return title, [*_grouped(levels)] or [_NO_TOOLS]


def _in_force(level: Level, computer: Computer) -> Phrase:
    return _NAMED[standing(Verdict(level, _NAMED[level]), computer.settings.approvals).level]


def _grouped(levels: list[tuple[str, Phrase]]) -> Iterator[Phrase]:
    for level in dict.fromkeys([_SAFE, _SAFE_BY_VALUES, _CONFIRM, *(level for _, level in levels)]):
        if names := [name for name, its in levels if its == level]:
            yield _GROUP.format(level=level, names=_listed(names))


def _listed(names: Iterable[str]) -> Phrase:
    every = [*map(one_line, names)]
    shown, more = ", ".join(every[:_SHOWN_NAMES]), len(every) - _SHOWN_NAMES
    rest = Phrase(", {more}", "，{more}").format(more=_MORE.format(count=more)) if more > 0 else ""
    return Phrase("{shown}{rest}", "{shown}{rest}").format(shown=shown, rest=rest)


def _message(sections: list[Section], language: Language) -> Outgoing:
    pieces: list[Piece | str] = []
    for title, lines in sections:
        heading: list[Piece | str] = [Piece(text=title[language], style="bold"), "\n"] if title else []
        pieces += ["\n\n", *heading, "\n".join(line[language] for line in lines)]
    return Outgoing.of(*pieces[1:])


COMMANDS = {
    "tools": Entry(Phrase("List the tools and their levels", "列出工具及其级别"), tools, guests=False)
}
