"""Calls that copy a whole deployment out and in."""

from texsim_client.connection import Connection


class BackupCalls(Connection):
    pass
