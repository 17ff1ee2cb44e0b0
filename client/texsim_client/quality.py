"""Calls on ground truths, evaluations and monitors."""

from texsim_client.connection import Connection


class QualityCalls(Connection):
    pass
