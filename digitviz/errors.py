"""The error that is meant for people."""


class UserError(ValueError):
    """Something that the user can put right. Pages and commands show its message, as plain text, and no traceback."""
