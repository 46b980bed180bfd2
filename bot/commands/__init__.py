"""Chat commands. They are handled at once, never queued behind a run."""
