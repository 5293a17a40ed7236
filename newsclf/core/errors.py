"""Errors that users can act on."""


class NewsclfError(Exception):
    """A failure whose one-line message names the cause and, where there is one, the fix."""
