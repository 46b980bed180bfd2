"""The owners and the model of the fault run. Every request has a tag, which its reply and effect repeat."""

import asyncio
import re
import time
from dataclasses import dataclass

from tests.standins.model import Failure, Reply, call
from tests.standins.model_rules import text_of

EFFECTS = "effects"  # a folder, with a file for each request and a line for each time that it was done
KINDS = {"ask": 50, "sh": 20, "allow": 20, "reject": 10}  # and the share of each

_REQUEST = re.compile(r"\b(ask|do) (m\d{5})")
_HALTED = re.compile(r"API key|model provider|I keep crashing")
_MODEL_FAULTS = (
    Failure(500, "The server had an error."),
    Failure(429, "Rate limit reached.", headers={"Retry-After": "1"}),
    Failure(502, "Upstream error.", mid_stream=True),
    Reply("Let me think about", cut=True),
    Failure(401, "Incorrect API key provided.", "invalid_api_key"),
)


@dataclass
class Request:
    tag: str
    kind: str
    hurried: bool = False  # the next is sent without waiting for its reply
    given_up: bool = False  # its reply did not come in time, and a later message may yet shake one loose
    allowed: bool = False
    done_before_allowed: bool = False

    @property
    def command(self):
        return f"echo done >> {EFFECTS}/{self.tag}; sleep 0.05; echo ran {self.tag}"

    @property
    def text(self):
        return {"ask": f"ask {self.tag}", "sh": f"/sh {self.command}"}.get(self.kind, f"do {self.tag}")

    def is_reply(self, text):
        if self.kind == "sh":
            return text.startswith(f"ran {self.tag}") or ("may have happened" in text and self.tag in text)
        return f"answer {self.tag}." in text


class Model:
    """It answers each request once, and calls the shell once for each that is to be done."""

    def __init__(self, standin, chance, fault_share):
        self.faults = 0
        self._standin, self._chance, self._fault_share = standin, chance, fault_share

    def __call__(self, asked):
        self._standin.requests.clear()
        if self._chance.random() < self._fault_share:
            self.faults += 1
            return self._chance.choice(_MODEL_FAULTS)
        unanswered, called = {}, False
        for message in asked.messages:
            if message["role"] == "user":
                unanswered |= {tag: verb for verb, tag in _REQUEST.findall(text_of(message))}
            elif message["role"] == "assistant":
                called = bool(message.get("tool_calls"))
                unanswered = unanswered if called else {}
        to_do = [tag for tag, verb in unanswered.items() if verb == "do"]
        if to_do and not called:
            return call("shell", command=Request(to_do[0], "allow").command)
        answers = " ".join(f"answer {tag}." for tag in unanswered)
        return Reply(answers or "Nothing is open.", delay=self._chance.random() * 0.05)


class Owner:
    """Sends requests in turn, answers questions, and sends /resume when told that a task has halted."""

    def __init__(self, seat, home, chance, patience):
        self.seat = seat
        self.queue = asyncio.Queue()
        self.open = 0  # requests that are queued or unanswered
        self.said = []  # what the stand-in returned for each message
        self.halts = []
        self._effects = home / EFFECTS
        self._chance, self._patience = chance, patience
        self._answered, self._heard = set(), set()

    def give(self, request):
        self.open += 1
        self.queue.put_nowait(request)

    def say(self, text):
        self.said.append(self.seat.say(text))

    def shown(self, last=0):
        return [sent for sent in self.seat.standin.sent[-last:] if sent.chat == self.seat.chat]

    async def live(self):
        waiting = []
        while True:
            waiting.append(request := await self.queue.get())
            self.say(request.text)
            if request.hurried and not self.queue.empty():
                continue
            deadline = time.monotonic() + self._patience
            while not self._has_replies(waiting) and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
            for each in waiting:
                each.given_up = not any(each.is_reply(sent.text) for sent in self.shown(last=300))
            self.open -= len(waiting)
            waiting.clear()

    def _has_replies(self, requests):
        shown, request = self.shown(last=300), requests[-1]
        for sent in shown:
            if _HALTED.search(sent.text) and sent.id not in self._heard:
                self._heard.add(sent.id)
                self.halts.append(sent.text)
                self.say("/resume")
            elif "Asking because" in sent.text and request.tag in sent.text:
                self._answer(request, sent)
        if request.kind == "allow" and not request.allowed and self._is_done(request):
            request.done_before_allowed = True
        return all(any(each.is_reply(sent.text) for sent in shown) for each in requests)

    def _is_done(self, request):
        return (self._effects / request.tag).exists()

    def _answer(self, request, prompt):
        approval = re.search(r"/allow (\w+)", prompt.text + str(prompt.buttons))[1]
        if (request.tag, approval) in self._answered or self._chance.random() < 0.5:  # after a while
            return
        self._answered.add((request.tag, approval))
        if request.kind == "reject":
            self.say(f"/reject {approval} not this one")
            return
        request.done_before_allowed |= not request.allowed and self._is_done(request)
        request.allowed = True
        if self.seat.platform == "telegram" and self._chance.random() < 0.5:
            self.said.append(self.seat.standin.press(prompt, "Allow", user=self.seat.user))
        else:
            self.say(f"/allow {approval}")
