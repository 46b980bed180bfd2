"""Taking each message from the inbox, in order, to a command or a run."""

import logging

from bot.access import GUEST_MESSAGES_A_MINUTE
from bot.commands import catalogue, control
from bot.commands.parsing import command_in
from bot.commands.turn import Turn
from bot.inbox import Inbox, Received
from bot.parts import Parts
from bot.runs.registry import Runs
from config.database import Batch
from config.language import Phrase, PlainError

log = logging.getLogger(__name__)

_EDIT = Phrase("I don't act on edits. Send it as a new message.", "我不会处理编辑过的消息，请重新发送一条。")
_SLOW_DOWN = Phrase(
    f"Not taken: a guest can send {GUEST_MESSAGES_A_MINUTE} messages a minute.",
    f"未接收：访客每分钟最多发送 {GUEST_MESSAGES_A_MINUTE} 条消息。",
)
_BROKE = Phrase(
    "Something went wrong inside Homehand with that message: {error}",
    "处理这条消息时 Homehand 内部出错：{error}",
)


async def route_forever(parts: Parts, inbox: Inbox, runs: Runs) -> None:
    while True:
        received = await inbox.queue.get()
        writes = parts.database.batch()
        await _route(parts, runs, writes, received)
        inbox.mark_handled(writes, received.message)
        await writes.commit_patiently()
        inbox.queue.task_done()


async def _route(parts: Parts, runs: Runs, writes: Batch, received: Received) -> None:
    message = received.message
    # Asked again, because the whitelist may have changed while the message lay in the inbox.
    link = parts.links[message.chat.channel]
    if not (standing := link.access.standing(message)):
        return
    link.note_arrival(message, received.at)
    parts.outbox.heard(writes, message)
    turn = Turn(parts, runs, writes, message, received.at, guest=standing == "guest")
    command = command_in(message)
    own_words = message.kind in ("message", "voice") and (not command or command.name == "solo")
    parts.sessions.hear(writes, message, message.text if own_words else "")
    try:
        if (
            turn.guest
            and not (command and command.name == "stop")
            and (excess := link.access.guest_excess(message.sender))
        ):
            if excess == 1:  # said once, or the refusals would be the flood
                turn.acknowledge(_SLOW_DOWN)
        elif message.kind == "edit":
            turn.send(_EDIT)
        elif command:
            await catalogue.obey(turn, command)
        elif not turn.pressed:
            control.talk(turn)
    except PlainError as error:
        turn.send(error.phrase)
    except Exception as error:
        log.exception("A message could not be handled")
        turn.send(_BROKE.format(error=repr(error)[:300]))
