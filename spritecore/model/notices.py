"""What the user should know of a job that succeeds. The command line prints each as a note."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class SpriteWarning(UserWarning):
    """The message is one line meant for the user."""


def warn(message: str) -> None:
    warnings.warn(message, SpriteWarning, stacklevel=2)


@contextmanager
def passing_warnings_to(receive: Callable[[str], None]) -> Iterator[None]:
    """Within this, `receive` gets each different SpriteWarning, from any thread. Other warnings are shown as ever."""
    show_other, passed = warnings.showwarning, set()

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        if not isinstance(message, SpriteWarning):
            show_other(message, *where, **more)
        elif str(message) not in passed:
            passed.add(str(message))
            receive(str(message))

    with warnings.catch_warnings(action="always", category=SpriteWarning):
        warnings.showwarning = show
        yield
