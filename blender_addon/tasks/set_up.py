"""Setting up the core, by the installer and the wheel that the extension carries."""

from ..bridge.runner import Outcome, Task, notes_in


def set_up_core() -> Task:
    """To be run with `environment.installer()` in place of the core."""
    messages = yield ["--core-only"]
    return Outcome("The core is set up.", notes_in(messages))
