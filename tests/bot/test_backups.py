import contextlib
import itertools
import json
import sqlite3
import subprocess
import threading
import time
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.backups import contents, swapping
from bot.cli import app
from config.home import Home
from config.language import PlainError
from config.vault import Vault

SETTINGS = '[telegram]\ntoken = "1:a-token-that-opens-nothing"\nallowed_users = [{}]\n'


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOMEHAND_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    (home := Home.find()).create()
    home.settings_file.write_text(SETTINGS.format("1, 2"))
    write(home, "skills/技能/SKILL.md", "then")
    return home


@pytest.fixture
def backup(home, tmp_path):
    """Of the home folder as it was, which has changed since."""
    run("backup", file := tmp_path / "backup.zip")
    write(home, "skills/技能/SKILL.md", "now")
    write(home, "routines/new.yaml", "made since")
    home.settings_file.write_text(SETTINGS.format("1"))
    return file


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write(home, name, text):
    (path := home.folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".db", ".lock"))
    names = {str(path.relative_to(folder)): path for path in paths}
    return {
        n: path.read_text() for n, path in names.items() if not n.startswith(("backups", contents.MANIFEST))
    }


def query(database, sql):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql).fetchall()


def test_all_but_the_exclusions_reaches_another_computer(home, tmp_path, monkeypatch):
    write(home, "something/of/a/later/version.txt", "kept").chmod(0o700)
    (home.folder / "skills/linked").symlink_to(tmp_path / "elsewhere")
    expected = files_in(home.folder)
    for name in ("service.log", "service.log.1", "undo/1/task.json", "service.outbox/a", "screen-consent"):
        write(home, name, "left out")
    assert "skills/linked" in run("backup", tmp_path)
    monkeypatch.setenv("HOMEHAND_HOME", str(other := tmp_path / "other"))
    assert "replaced" not in run("restore", next(tmp_path.glob("homehand-*.zip")))
    assert files_in(other) == expected
    assert (other / "something/of/a/later/version.txt").stat().st_mode & 0o777 == 0o700
    assert (other / "skills/linked").readlink() == tmp_path / "elsewhere"


@pytest.mark.parametrize("with_key", [False, True])
def test_the_vaults_key_goes_along_only_on_request(home, tmp_path, monkeypatch, with_key):
    with Vault(home).changing(unattended=True) as secrets:
        secrets["bank"] = "a password that opens nothing"
    said = run("backup", file := tmp_path / "b.zip", *["--with-key"] * with_key)
    assert ("has all your secrets" if with_key else "but not its key") in said
    assert ("vault.key" in zipfile.ZipFile(file).namelist()) == with_key
    run("restore", file)
    assert Vault(home).read() == secrets
    monkeypatch.setenv("HOMEHAND_HOME", str(tmp_path / "other"))
    assert ("vault.key is missing" in run("restore", file)) != with_key


def test_a_database_is_taken_at_one_moment_while_it_is_written(home, tmp_path):
    query(database := home.folder / "any.db", "PRAGMA journal_mode = WAL")
    query(database, "CREATE TABLE moves (amount, padding)")
    done, begun = threading.Event(), threading.Event()

    def keep_writing():
        with contextlib.closing(sqlite3.connect(database)) as connection:
            while not done.is_set():
                with connection:
                    connection.executemany("INSERT INTO moves VALUES (?, zeroblob(900))", [[1], [-1]])
                begun.set()

    (writer := threading.Thread(target=keep_writing)).start()
    begun.wait()
    try:
        run("backup", file := tmp_path / "b.zip")
    finally:
        done.set()
        writer.join()
    copy = zipfile.ZipFile(file).extract("any.db", tmp_path)
    assert query(copy, "SELECT count(*) > 0, sum(amount) FROM moves") == [(1, 0)]


def test_what_is_replaced_is_kept_and_a_wider_whitelist_is_pointed_out(home, backup):
    before = files_in(home.folder)
    assert "Telegram admits 2" in run("restore", backup)
    assert files_in(home.folder) == {"config.toml": SETTINGS.format("1, 2"), "skills/技能/SKILL.md": "then"}
    run("restore", next(home.backups.iterdir()))
    assert files_in(home.folder) == before
    run("restore", backup, "--keep-settings")
    assert files_in(home.folder) == {"config.toml": SETTINGS.format("1"), "skills/技能/SKILL.md": "then"}


def test_settings_that_lie_elsewhere_go_back_there(home, tmp_path):
    (settings := home.settings_file.rename(tmp_path / "mine.toml")).write_text(SETTINGS.format(7))
    run("backup", file := tmp_path / "b.zip", "--config", settings)
    settings.write_text("broken = ")
    run("restore", file, "--config", settings)
    assert (settings.read_text(), home.settings_file.exists()) == (SETTINGS.format(7), False)


def test_a_revoked_permission_and_spent_money_do_not_come_back(home, backup, tmp_path):
    run("restore", backup)  # which makes a database
    database = home.folder / "service.db"
    for scope in "ab":
        query(database, f"INSERT INTO permissions VALUES (NULL, '', '{scope}', {', '.join('0' * 9)})")
    run("backup", file := tmp_path / "later.zip")
    query(database, "DELETE FROM permissions WHERE scope = 'a'")
    query(database, "INSERT INTO usage VALUES ('2026-01-01', 'm', 0, 1, 500, 0, 0, 0, 0, 0)")
    run("restore", file)
    assert query(database, "SELECT scope FROM permissions") == [("b",)]
    assert query(database, "SELECT input FROM usage") == [(500,)]


def test_a_scheduled_time_since_the_backup_does_not_come_again(home, backup, tmp_path):
    run("restore", backup)
    database, then = home.folder / "service.db", time.time() - 600
    for timing in ({"every": 3600, "at": then}, {"at": then}):
        plan = {"name": "pay", "kind": "command", "what": "true", "timing": timing, "made_at": 0}
        plan |= {"chat": {"channel": "telegram", "id": "1"}, "sender": "1"}
        query(database, f"INSERT INTO tasks (plan, due_at) VALUES ('{json.dumps(plan)}', {then})")
    run("backup", file := tmp_path / "later.zip")
    run("restore", file)
    assert query(database, "SELECT due_at FROM tasks") == [(then + 3600,), (None,)]


def rewritten(backup, **changes):
    with zipfile.ZipFile(backup) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(backup, "w") as archive:
        for name, content in entries.items():
            if content is not None:
                archive.writestr(name, content)


def manifest(**fields):
    return {contents.MANIFEST: json.dumps({"format": 1, "made_at": 0, "links": {}} | fields)}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (None, "not a zip file"),
        ({contents.MANIFEST: None}, "has no homehand-backup.json"),
        (manifest(format=2), "newer Homehand"),
        ({"../outside": "x"}, "it holds '../outside'"),
        ({"undo/1/task.json": "{}"}, "it holds 'undo"),
        (manifest(links={"a": "..", "a/b": "c"}), "it holds 'a/b'"),
        ({"memory.db": "no database" * 100}, "memory.db: file is not a database"),
    ],
)
def test_a_bad_backup_changes_nothing(home, backup, changes, cause):
    rewritten(backup, **changes) if changes else backup.write_bytes(backup.read_bytes()[:-30])
    before = files_in(home.folder.parent / "home")
    with pytest.raises(PlainError, match=f"Nothing was restored.*{cause}"):
        run("restore", backup)
    assert (files_in(home.folder), home.restoring.exists()) == (before, False)


def test_it_is_refused_beside_a_chat_and_where_it_would_silence_the_service(home, backup):
    (home.folder / "chat.db").touch()
    with home.claim("chat"), pytest.raises(PlainError, match="`homehand chat` is using"):
        run("restore", backup)
    rewritten(backup, **{"config.toml": "[telegram]\ntokn = 1"})
    with (
        home.claim("service"),
        pytest.raises(PlainError, match=r"(?s)could not go on.*tokn.*--keep-settings"),
    ):
        run("restore", backup)
    assert (home.folder / "routines").exists()


def test_a_backup_is_refused_over_a_file_and_of_a_damaged_database(home, backup, tmp_path):
    with pytest.raises(PlainError, match="not written over"):
        run("backup", backup)
    with pytest.raises(PlainError, match="No such file"):
        run("backup", tmp_path / "no/such/folder.zip")
    write(home, "memory.db", "no database" * 100)
    with pytest.raises(PlainError, match=r"memory\.db is damaged"):
        run("backup")
    assert list(home.backups.iterdir()) == []


def test_a_terminals_damaged_database_is_left_out_and_named(home, tmp_path):
    write(home, "run-1.db", "no database" * 100)
    query(home.folder / "run-2.db", "CREATE TABLE sound (it)")
    told = run("backup", file := tmp_path / "backup.zip")
    assert f"Left out: {home.folder}/run-1.db is damaged" in told
    run("restore", file)
    assert sorted(path.name for path in home.folder.glob("run-*.db")) == ["run-2.db"]
    assert (home.folder / "skills/技能/SKILL.md").read_text() == "then"


class Killed(BaseException):
    pass


def test_a_restore_cut_short_at_any_move_is_finished_by_the_next_command(home, backup, tmp_path, monkeypatch):
    before = files_in(home.folder)
    with monkeypatch.context() as patch:
        patch.setattr(swapping, "finish", lambda home: None)
        with contextlib.suppress(PlainError):
            run("restore", backup)
    for moment in itertools.count():
        subprocess.run(["cp", "-a", home.folder, copy := tmp_path / str(moment)], check=True)
        plan = next(copy.glob("restoring/*.plan"))
        plan.write_text(plan.read_text().replace(str(home.folder), str(copy)))
        monkeypatch.setenv("HOMEHAND_HOME", str(copy))
        moves = itertools.count()

        def or_killed(move, moves=moves, moment=moment):
            def moving(path, target):
                if next(moves) == moment:
                    raise Killed
                return move(path, target)

            return moving

        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            for name in ("rename", "replace"):
                patch.setattr(Path, name, or_killed(getattr(Path, name)))
            run("config", "check")
            break
        run("config", "check")
        assert files_in(copy) == {"config.toml": SETTINGS.format("1, 2"), "skills/技能/SKILL.md": "then"}
        assert files_in(next((copy / "backups").iterdir())) == before
    assert moment > 8
