from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from agent.messages import Assistant, ToolCall, ToolResult, User
from agent.models.chat_wire import encode
from agent.window import window
from tests.standins.model_rules import check_messages


def tool_round(number, calls, answered, size=50):
    ids = [f"{number}-{index}" for index in range(calls)]
    asked = Assistant(text="x", calls=tuple(ToolCall(id=i, name="shell", arguments="{}") for i in ids))
    return [asked, *(ToolResult(call_id=i, text="r" * size) for i in ids[:answered])]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=40),
    st.integers(0, 9),
    st.integers(1, 3000),
)
def test_wherever_a_history_is_cut_or_broken_off_the_provider_takes_it(rounds, lost, budget):
    messages = []
    for number, (calls, answered) in enumerate(rounds):
        messages += [User(text="ask")] * (number % 3 == 0) + tool_round(number, calls, answered)
    kept = window([*messages[lost:], User(text="newest")], budget)
    check_messages(encode(kept, origin="", images=True, fill_reasoning=False))
    assert kept[-1].text == "newest"


def test_a_long_task_keeps_its_request_and_mostly_its_prefix():
    messages, windows = [User(text="the task")], []
    for number in range(100):
        messages += tool_round(number, 1, 1, size=1000)
        windows.append(window(messages, 30_000))
    assert all(kept[0].text == "the task" for kept in windows)
    assert max(sum(len(message.text) for message in kept) for kept in windows) < 31_000
    moved = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(windows))
    assert 0 < moved <= 10
