from __future__ import annotations

import io

import pytest
from PIL import Image

from desktop.frame import Box, Frame
from desktop.protocol import DesktopError


def frame_with(*boxes: Box, size: tuple[int, int] = (1920, 1080)) -> Frame:
    image = Image.new("RGB", size, "white")
    for box in boxes:
        image.paste((200, 0, 0), box)
    return Frame(image.tobytes("raw", "BGRX"), *size)


@pytest.mark.parametrize(
    ("boxes", "differs"),
    [
        pytest.param([], False, id="nothing"),
        pytest.param([(50, 50, 51, 67)], False, id="bar caret"),
        pytest.param([(50, 50, 53, 86)], False, id="bar caret at double scale"),
        pytest.param([(50, 50, 59, 69)], False, id="block caret"),
        pytest.param([(50, 50, 52, 52)], True, id="full stop"),
        pytest.param([(50, 50, 51, 60)], True, id="letter l"),
        pytest.param([(50, 50, 51, 67), (58, 50, 59, 67)], True, id="caret moved"),
        pytest.param([(50, 50, 66, 66)], True, id="check box"),
        pytest.param([(1919, 1079, 1920, 1080)], True, id="last pixel"),
    ],
)
def test_what_counts_as_a_change(boxes: list[Box], differs: bool) -> None:
    assert frame_with(*boxes).differs_from(frame_with()) is differs


def test_a_new_size_is_a_change() -> None:
    assert frame_with(size=(800, 600)).differs_from(frame_with(size=(600, 800)))


@pytest.mark.parametrize(
    ("limits", "size"),
    [
        ({}, (1920, 1080)),
        ({"max_side": 4000}, (1920, 1080)),
        ({"max_side": 1280}, (1280, 720)),
        ({"max_side": 1280, "max_pixels": 500_000}, (942, 530)),
    ],
)
def test_a_point_in_the_picture_maps_to_what_it_shows(limits: dict[str, int], size: tuple[int, int]) -> None:
    shot = frame_with((1490, 890, 1510, 910)).shot(**limits)
    picture = Image.open(io.BytesIO(shot.jpeg))
    assert picture.size == (shot.width, shot.height) == size
    left, top, right, bottom = picture.getchannel("B").point(lambda blue: 255 * (blue < 100)).getbbox()
    assert shot.to_screen((left + right) / 2, (top + bottom) / 2) == pytest.approx((1500, 900), abs=2)
    assert shot.to_screen(*size) == (1919, 1079)


@pytest.mark.parametrize("point", [(-1, 5), (1281, 5), (5, 721), (float("nan"), 5)])
def test_a_point_outside_the_picture_names_its_size(point: tuple[float, float]) -> None:
    with pytest.raises(DesktopError, match="1280x720"):
        frame_with().shot(max_side=1280).to_screen(*point)
