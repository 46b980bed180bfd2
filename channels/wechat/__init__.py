"""WeChat ClawBot, on a small client of its iLink API."""
