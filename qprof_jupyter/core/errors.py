"""The one error that users catch."""


class ProfileError(Exception):
    """The input is at fault. The message names the cause and the remedy."""
