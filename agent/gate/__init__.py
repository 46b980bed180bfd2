"""The one gate: every action is safe, needs confirming, or is blocked."""
