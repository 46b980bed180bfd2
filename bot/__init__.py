"""The service: command line, wiring, access, sessions, commands, approvals, inbox and outbox."""
