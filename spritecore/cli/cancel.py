"""Every way of cancelling ends as one KeyboardInterrupt in the main thread, which unwinds the staging folders."""

import _thread
import os
import signal
import threading
from contextlib import suppress
from types import FrameType

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
GRACE_SECONDS = 10
"""A library can swallow the interrupt, or sit in native code. Past this the process ends without tidying up."""

_cancelling = threading.Event()


def cancel_on_signals() -> None:
    for number in SIGNALS:
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # nohup means it
            signal.signal(number, _interrupt)


def cancel_when_stdin_closes() -> None:
    """So that a parent that quits or crashes leaves no process behind."""
    # On Windows a blocked read of standard input stalls the loading of any DLL that looks at it: read a copy.
    pipe, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)

    def watch() -> None:
        with suppress(OSError):
            while os.read(pipe, 4096):
                pass
        _start_deadline()
        _thread.interrupt_main()

    threading.Thread(target=watch, daemon=True).start()


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not _cancelling.is_set():  # a second signal must not cut the clean-up short
        _cancelling.set()
        _start_deadline()
        raise KeyboardInterrupt


def _start_deadline() -> None:
    timer = threading.Timer(GRACE_SECONDS, os._exit, [130])
    timer.daemon = True
    timer.start()
