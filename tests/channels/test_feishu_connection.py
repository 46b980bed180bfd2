"""The long connection, with the real SDK."""

import asyncio
import logging
import subprocess
import sys
import threading

import pytest

from channels.feishu import api, connection, receiver
from channels.messages import Outgoing
from tests.standins.feishu_socket import CONTROL, Delivery, Frame
from tests.standins.proxy import HttpProxy, SocksProxy


def socket_threads():
    return [thread for thread in threading.enumerate() if thread.name == "feishu"]


def test_the_stand_in_reads_the_sdks_ping():
    ping = Frame.decode(bytes.fromhex("08001000180720002a0c0a0474797065120470696e67"))
    assert ping == Frame(CONTROL, {"type": "ping"}, service=7)


def test_the_sdk_loads_late_and_without_its_api_modules():
    script = """
import asyncio, sys
import channels.feishu.channel
assert not {"lark_oapi", "websockets", "requests"} & sys.modules.keys()
async def load(): import channels.feishu.sdk
asyncio.run(load())
assert "lark_oapi.ws.client" in sys.modules and "lark_oapi.api" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_the_backlog_is_handed_over_in_order_before_connected(service, feishu):
    service.before_commit = lambda: asyncio.sleep(0.01)
    for number in range(20):
        feishu.say(str(number))
    await service.listen()
    assert [message.text for message in service.messages] == [str(number) for number in range(20)]


async def test_nothing_is_acknowledged_before_its_commit(service, feishu):
    await service.listen()
    disk = asyncio.Event()
    service.before_commit = disk.wait
    said = feishu.say("hello")
    await asyncio.sleep(0.3)
    assert said.acks == []
    disk.set()
    await feishu.acked(said)


async def test_a_failed_commit_is_delivered_again(service, feishu):
    async def full_disk():
        service.before_commit = None
        raise OSError("No space left on device")

    feishu.sockets.retry_seconds, service.before_commit = 0, full_disk
    said = feishu.say("hello")
    assert (await service.heard(said)).text == "hello"
    assert said.acks == [500, 200]


async def test_a_slow_commit_is_answered_in_time_but_not_with_success(service, feishu):
    await service.listen()
    disk = asyncio.Event()
    feishu.sockets.retry_seconds, service.before_commit = 0, disk.wait
    said = feishu.say("hello")
    await feishu.until(lambda: said.acks)
    assert said.acks == [500]
    disk.set()
    await feishu.acked(said)
    assert {message.id for message in service.messages} == {said.message_id}


async def test_what_is_not_for_us_is_acknowledged_once(service, feishu):
    await service.listen()
    for delivery in (
        feishu.push("im.message.message_read_v1", {"reader": {}}),
        feishu.push("im.message.receive_v1", {"message": None}),
        feishu.say("beep", sender_type="bot"),
        feishu.sockets.deliver(Delivery(b"not json")),
        feishu.sockets.deliver(Delivery(b"[]")),
    ):
        await feishu.acked(delivery)
        assert delivery.acks == [200]
    assert service.messages == []


async def test_an_event_in_parts_is_joined(service, feishu):
    feishu.sockets.frame_bytes = 1000
    assert (await service.heard(feishu.say("长" * 3000))).text == "长" * 3000


async def test_it_outlasts_an_outage_without_spending_api_calls(service, feishu, caplog):
    caplog.set_level(logging.INFO)
    await service.listen()
    await feishu.go_down()
    await service.state("cannot be reached")
    said = feishu.say("meanwhile")
    await feishu.come_up()
    await service.state("connected")
    assert (await service.heard(said)).text == "meanwhile"
    assert feishu.api_calls == ["bot"]
    assert "ticket" not in caplog.text


async def test_a_socket_that_goes_silent_is_replaced(service, feishu, monkeypatch):
    monkeypatch.setattr(connection, "PONG_GRACE_SECONDS", 0.6)
    feishu.sockets.ping_seconds = 0.1
    await service.listen()
    await asyncio.sleep(1)
    assert feishu.sockets.connections == 1  # pongs alone keep it
    feishu.sockets.go_silent()
    await service.state("went silent")
    assert (await service.heard(feishu.say("anyone?"))).text == "anyone?"


async def test_a_discovery_that_hangs_is_given_up(service, feishu, monkeypatch):
    monkeypatch.setattr(api, "REQUEST_SECONDS", 0.5)
    feishu.hang("discover", times=1)
    await service.listen(until="did not answer in time")
    await service.state("connected")


async def test_errors_that_the_sdk_takes_for_fatal_are_outlasted(service, feishu, monkeypatch):
    monkeypatch.setattr(connection, "_REFUSED_PAUSE", 0)
    monkeypatch.setattr(receiver, "_REFUSED_PAUSE", 0)
    await service.listen()
    feishu.fail(1000040345, "discover", status=200, times=1)
    feishu.sockets.refuse_handshake = {
        "handshake-status": "514",
        "handshake-msg": "too many connections",
        "handshake-autherrcode": "1000040350",
    }
    feishu.sockets.hang_up()
    await service.state("1000040345")
    await service.state("too many connections")
    feishu.sockets.refuse_handshake = None
    await service.state("connected")


async def test_a_changed_secret_is_named_as_the_cause(service):
    await service.listen()
    await service.restart(app_secret="anotherSecretThatOpensNothing")
    await service.listen(until="does not accept the app id and secret")


async def test_a_start_needs_no_quota_once_the_bot_is_known(service, feishu):
    await service.listen()
    feishu.fail(99991403)
    await service.restart()
    assert (await service.heard(feishu.mention("hello"))).addressed


async def test_it_stops_cleanly_and_starts_again_in_one_process(service, feishu):
    for text in ("one", "two", "three"):
        assert (await service.heard(feishu.say(text))).text == text
        await service.restart()
        await feishu.until(lambda: not feishu.sockets.clients)
        for thread in socket_threads():
            await asyncio.to_thread(thread.join, 5)
        assert socket_threads() == []


@pytest.mark.parametrize(("kind", "scheme"), [(HttpProxy, "http"), (SocksProxy, "socks5")])
async def test_the_socket_and_the_calls_go_through_the_proxy(service, feishu, kind, scheme):
    async with kind({"feishu.localhost": feishu.port}, ("me", "password")) as proxy:
        address = f"{scheme}://me:password@127.0.0.1:{proxy.port}"
        await service.restart(address, api_url=f"http://feishu.localhost:{feishu.port}")
        await service.heard(feishu.say("hello"))
        await service.send(Outgoing.of("hello yourself"))
        assert feishu.sent[0].text == "hello yourself"
    await service.state("was closed")  # so the socket did lead through it
