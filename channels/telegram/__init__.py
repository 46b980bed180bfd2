"""Telegram, on the bare `Bot` of python-telegram-bot."""
