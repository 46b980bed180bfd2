import os

import pytest

from config.language import PlainError
from config.proxy import proxy_for


@pytest.fixture(autouse=True)
def no_system_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("environment", "url", "expected"),
    [
        ({"ALL_PROXY": "socks://127.0.0.1:9/"}, "https://example.com", "socks5://127.0.0.1:9"),
        (
            {"https_proxy": "127.0.0.1:9", "ALL_PROXY": "socks://h:1"},
            "https://example.com",
            "http://127.0.0.1:9",
        ),
        ({"http_proxy": "127.0.0.1:9"}, "https://example.com", None),
        ({"ALL_PROXY": "h:1", "NO_PROXY": "example.com"}, "https://api.example.com/v1", None),
        *(
            ({"ALL_PROXY": "h:1"}, f"http://{host}:11434", None)
            for host in ("localhost", "127.0.0.2", "[::1]")
        ),
    ],
)
def test_the_systems_proxy(monkeypatch, environment, url, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert proxy_for(url, None, None) == expected


def test_the_nearest_setting_wins_and_an_empty_one_means_none(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "system:1")
    assert proxy_for("http://localhost", "http://own:1", "http://general:1") == "http://own:1"
    assert proxy_for("https://example.com", None, "http://general:1") == "http://general:1"
    assert proxy_for("https://example.com", "", "http://general:1") is None
    assert proxy_for("https://example.com", None, "") is None


def test_an_unusable_system_proxy_is_named(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:9")
    with pytest.raises(PlainError, match="ALL_PROXY"):
        proxy_for("https://example.com", None, None)
