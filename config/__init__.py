"""The home folder: settings, secrets, and opening and migrating SQLite."""
