"""The first run: a model, a bot token, and an owner."""
