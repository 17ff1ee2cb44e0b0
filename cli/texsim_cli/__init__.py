"""The `texsim` command: parse, call the client, print."""
