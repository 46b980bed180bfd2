"""The first run: a model, chat platforms, and an owner."""
