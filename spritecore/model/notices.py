"""What the user should know of a job that succeeds. The command line prints each as a note."""

import warnings


class SpriteWarning(UserWarning):
    """The message is one line meant for the user."""


def warn(message: str) -> None:
    warnings.warn(message, SpriteWarning, stacklevel=2)
