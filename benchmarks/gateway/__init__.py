"""`vetgate serve`, with API keys, Cedar policy and the audit log (SQLite, under TMPDIR) on."""
