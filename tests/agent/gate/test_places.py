import sys
from pathlib import Path

import pytest

from agent.gate.places import Places
from agent.gate.verdict import Level


@pytest.fixture
def home(tmp_path: Path) -> Path:
    home = tmp_path.resolve() / "users" / "ann"
    (home / ".homehand" / "received").mkdir(parents=True)
    (home / "docs" / "old").mkdir(parents=True)
    return home


@pytest.fixture
def places(home: Path) -> Places:
    return Places(home, [home / ".homehand", home / "etc" / "bot.toml"], [home / ".homehand" / "received"])


def test_resolve_expands_and_normalises(places: Places, home: Path) -> None:
    assert places.resolve("~") == home
    assert places.resolve("~/docs/../a.txt") == home / "a.txt"
    assert places.resolve("a.txt") == home / "a.txt"
    assert places.resolve("..", home / "docs") == home
    assert places.resolve("~draft.doc") == home / "~draft.doc"


def test_resolve_follows_every_link_but_the_last(places: Places, home: Path) -> None:
    (home / "link").symlink_to(home / "docs" / "old")
    assert places.resolve("link") == home / "link"
    assert places.resolve("link/a") == home / "docs" / "old" / "a"
    assert places.resolve("link/../a") == home / "docs" / "a"


@pytest.mark.parametrize(
    ("path", "private"),
    [
        (".homehand", True),
        (".homehand/state.db", True),
        ("etc/bot.toml", True),
        (".homehand/received/../state.db", True),
        (".homehand/received-not", True),
        (".homehand/received/photo.jpg", False),
        (".homehand-notes", False),
        ("etc/other.toml", False),
        ("", False),
        ("a\0b/c\ud800", False),
        ("long" * 2000, False),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_private_paths_are_blocked_for_every_action(places: Places, path: str, private: bool) -> None:
    target = places.user_home / path
    assert places.is_private(target) is private
    assert (places.judge_read(target).level is Level.BLOCKED) is private
    assert (places.judge_write(target).level is Level.BLOCKED) is private


def test_links_into_and_out_of_the_private_folder_are_private(places: Places, home: Path) -> None:
    (home / "door").symlink_to(home / ".homehand")
    (home / ".homehand" / "received" / "trap").symlink_to("../state.db")
    (home / ".homehand" / "skills").symlink_to(home / "docs")
    for path in ("door", "door/state.db", ".homehand/received/trap", ".homehand/skills"):
        assert places.is_private(home / path), path
    assert not places.is_private(home / "door" / "received" / "photo.jpg")


def test_a_settings_file_that_is_a_link_protects_its_target(home: Path) -> None:
    (home / "bot.toml").symlink_to(home / "docs" / "real.toml")
    assert Places(home, [home / "bot.toml"]).is_private(home / "docs" / "real.toml")


def test_a_private_file_inside_a_shared_folder_stays_private(home: Path) -> None:
    shared = home / ".homehand" / "received"
    assert Places(home, [home / ".homehand", shared / "bot.toml"], [shared]).is_private(shared / "bot.toml")


def test_case_is_ignored_where_the_disk_ignores_it(home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys, "platform", "darwin")
    assert Places(home, [home / ".homehand"]).is_private(home / ".HomeHand" / "state.db")


@pytest.mark.parametrize(
    "path",
    [".ssh/work", ".aws/credentials", ".netrc", ".mozilla/firefox/x/logins.json", "app/.env", "/etc/shadow"],
)
def test_credentials_confirm(places: Places, path: str) -> None:
    assert places.judge_read(places.resolve(path)).level is Level.CONFIRM


@pytest.mark.parametrize("path", [".ssh", ".ssh/work.pub", ".aws/config", "docs/a.txt", "/etc/hosts"])
def test_other_reads_are_safe(places: Places, path: str) -> None:
    assert places.judge_read(places.resolve(path)).level is Level.SAFE


def test_reading_a_tree_confirms_when_it_holds_secrets(places: Places, home: Path) -> None:
    assert places.judge_read_tree(home / ".config").level is Level.SAFE
    (home / ".config" / "chromium").mkdir(parents=True)
    for path in (home, home / "etc", home / ".ssh", home / ".config"):
        assert places.judge_read_tree(path).level is Level.CONFIRM, path


def test_writes_confirm_and_disks_are_blocked(places: Places, home: Path) -> None:
    (home / "stick").symlink_to("/dev/sdz1")
    assert places.judge_write(home / "a.txt").level is Level.CONFIRM
    assert places.judge_write(Path("/dev/nvme9n1")).level is Level.BLOCKED
    assert places.judge_write(home / "stick").level is Level.BLOCKED


@pytest.mark.parametrize("path", ["/", "/usr", "/etc", "~", "~/..", "docs/..", "etc", ".homehand/state.db"])
def test_vital_folders_cannot_be_deleted_or_moved(places: Places, home: Path, path: str) -> None:
    assert places.judge_delete(places.resolve(path)).level is Level.BLOCKED
    assert places.judge_move(places.resolve(path), home / "docs" / "x").level is Level.BLOCKED


def test_an_ordinary_delete_confirms_even_for_a_link_to_the_home(places: Places, home: Path) -> None:
    (home / "docs" / "home").symlink_to(home)
    verdict = places.judge_delete(home / "docs" / "home")
    assert (verdict.level, verdict.deletes) == (Level.CONFIRM, True)
    assert verdict.reason.en == "it deletes ~/docs/home"


def test_a_move_confirms_unless_it_lands_in_private(places: Places, home: Path) -> None:
    verdict = places.judge_move(home / "a", home / "b")
    assert (verdict.level, verdict.deletes) == (Level.CONFIRM, False)
    assert places.judge_move(home / "a", home / ".homehand" / "mcp.json").level is Level.BLOCKED
