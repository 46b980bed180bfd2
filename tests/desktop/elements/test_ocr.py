from __future__ import annotations

import asyncio
import sys

import psutil
import pytest
from PIL import Image, ImageDraw, ImageFont

from desktop import boxes
from desktop.elements.ocr import process, recogniser
from desktop.elements.reader import ElementReader
from desktop.frame import Frame
from desktop.protocol import NotPossibleHere
from tests.desktop.elements.eyes import Eyes, named
from tests.desktop.witnesses import eventually
from tests.standins.applications import thunar


def engines() -> list[psutil.Process]:
    def is_engine(child: psutil.Process) -> bool:
        try:
            return any(word.endswith("engine.py") for word in child.cmdline())
        except psutil.Error:
            return False

    return list(filter(is_engine, psutil.Process().children()))


def picture(*words: tuple[int, int, str], area: tuple[int, int, int, int] | None = None) -> Frame:
    image = Image.new("RGB", (400, 100), "white")
    for left, top, text in words:
        ImageDraw.Draw(image).text((left, top), text, "black", ImageFont.load_default(14))
    return Frame.of(image, area=area)


async def test_what_no_tree_holds_is_read_once_and_can_be_clicked(
    eyes: Eyes, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("MODEL_KEY", "secret")
    folder = eyes.screen.home / "papers"
    for name in ("年度总结报告", "发票", "tax returns"):
        (folder / name).mkdir(parents=True)
    thunar(eyes.screen, folder)
    await eyes.window("papers")
    await eyes.read_until(lambda reading: named(reading, "File") and reading.ocr_missing)
    assert not engines()

    reading = await eyes.read_until(lambda reading: named(reading, "发票"), ocr=True)
    assert {each.name for each in reading.elements if each.by_ocr} == {"年度总结报告", "发票", "tax returns"}
    (engine,) = engines()
    assert "MODEL_KEY" not in engine.environ() and engine.environ()["ORT_DISABLE_TELEMETRY"] == "1"
    assert not engine.net_connections("inet")
    await eyes.click(named(reading, "年度总结报告"), count=2)
    await eyes.window("年度总结报告")

    eyes.screen.launch(
        "xterm", "-T", "plain", "-fa", "Monospace", "-e", "sh", "-c", "echo Total 42 files; exec cat"
    )
    await eyes.window("plain")
    await eyes.find("Total 42 files", ocr=True)
    assert "Total 42 files" in await eyes.text(ocr=True)

    # On a monitor to the left, with two pixels to a point.
    menus = picture((10, 10, "File"), (55, 10, "Edit"), (100, 10, "Save as"), area=(-200, 0, 0, 50))
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.5)
    words = await eyes.desktop.elements.recognise(menus)
    assert [each.name for each in words] == ["File", "Edit", "Save as"]
    assert boxes.holds(words[1].box, (-167, 9))

    await eventually(lambda: not engines(), "the idle engine to end")
    scrolled = await eyes.desktop.elements.recognise(picture((200, 60, "Save as")))
    assert [each.name for each in scrolled] == ["Save as"] and not engines()


async def test_a_stop_or_the_deadline_ends_the_engine(monkeypatch: pytest.MonkeyPatch) -> None:
    reader = ElementReader()
    reading = asyncio.create_task(reader.recognise(picture((10, 10, "Words"))))
    await eventually(engines, "the engine")
    reading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reading
    await eventually(lambda: not engines(), "the engine to end")

    monkeypatch.setattr(recogniser, "OCR_SECONDS", 0.05)
    assert (await reader.read(None, picture((10, 10, "Words")), ocr=True)).cut_short
    await reader.close()
    assert not engines()


async def test_an_engine_that_dies_is_reported() -> None:
    reader = ElementReader()
    reading = asyncio.create_task(reader.recognise(picture((10, 10, "Words"))))
    (await eventually(engines, "the engine"))[0].kill()
    with pytest.raises(NotPossibleHere, match="memory"):
        await reading
    await reader.close()


async def test_without_the_extra_it_says_what_to_install(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    reader, frame = ElementReader(), picture((10, 10, "Words"))
    assert (await reader.read(None, frame, ocr=True)).ocr_missing
    with pytest.raises(NotPossibleHere, match=r"\.\[rapidocr\]"):
        await reader.recognise(frame)


def test_plain_areas_borders_and_photos_are_not_worth_reading() -> None:
    card = Image.new("RGB", (400, 200), "white")
    assert recogniser.survey(Frame.of(card), doubtful=False) is None
    ImageDraw.Draw(card).rounded_rectangle((20, 20, 380, 180), 12, outline="black")
    assert recogniser.survey(Frame.of(card), doubtful=True) is None
    assert recogniser.survey(Frame.of(Image.effect_noise((400, 200), 60)), doubtful=True) is None
    assert recogniser.survey(picture((10, 10, "Words")), doubtful=True)


@pytest.mark.parametrize("height", [24, 28, 34, 40, 48])
def test_a_row_of_words_is_worth_reading_though_a_mark_makes_it_higher(height: int) -> None:
    """As a file manager's only row of names, when one of them is selected."""
    pane = Image.new("RGB", (400, 100), "white")
    draw = ImageDraw.Draw(pane)
    draw.text((20, 10), "bill-4100.txt  paid-2041.txt  paid-3516.txt", "black", ImageFont.load_default(14))
    draw.polygon([(10, 10), (18, 10), (6, 8 + height)], "black")
    assert recogniser.survey(Frame.of(pane), doubtful=True)
