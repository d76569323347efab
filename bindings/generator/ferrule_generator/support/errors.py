"""The one error that the command reports without a traceback."""


class UserError(Exception):
    """Something that the user can put right. Its text names the cause."""
