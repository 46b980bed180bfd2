import time

from bot import prompts
from bot.approvals import Approval
from channels.messages import Chat
from config.language import Phrase


def test_a_clock_that_is_set_back_adds_nothing_to_the_time_that_a_question_shows():
    asked_at, chat = time.time() + 365 * 86_400, Chat(channel="telegram", id="1")
    record = Approval(
        "a1b2", "job", "step", chat, Phrase("Run", "运行"), "rm a", "", "", asked_at, asked_at + 1800
    )
    assert prompts.asking(record, "en", None).text.endswith("expires in 30 min")
