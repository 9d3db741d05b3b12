"""Errors that are meant for the user."""


class UserError(Exception):
    """Something the user can put right. The message is one line: what was wrong, and what to do."""
