"""The command line. Nothing heavy is imported until a command runs."""

import ctypes
import gc
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import NoReturn

from spritecore.cli.arguments import UsageError, build_parser
from spritecore.cli.cancel import cancel_on_signals, cancel_when_stdin_closes
from spritecore.cli.report import Reporter, explain
from spritecore.model.notices import passing_warnings_to

FAILED, MISUSED, CANCELLED = 1, 2, 130
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def main() -> NoReturn:
    _tune_process()
    cancel_on_signals()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)  # every file is closed by now, and unloading torch in good order takes a fifth of a second


def _tune_process() -> None:
    """Settings for the whole process, which the Python API has no right to make."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    # Importing torch makes a million objects that all live on, and collecting among them takes a tenth of a second.
    gc.set_threshold(200_000)
    # glibc gives each large array back to the system, and faulting in the next one is a tenth of a 1080p job.
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None) if sys.platform == "linux" else None
    if mallopt and mallopt(M_MMAP_THRESHOLD, 1 << 28):
        mallopt(M_TRIM_THRESHOLD, 1 << 29)
        mallopt(M_ARENA_MAX, 1)  # so that one thread reuses what another has freed


def run(words: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    options = words[: words.index("--")] if "--" in words else words
    reporter = Reporter(sys.stdout, as_json="--json" in options, verbose="--verbose" in options)
    try:
        arguments = build_parser().parse_args(words or ["--help"])
        if arguments.watch_stdin:
            cancel_when_stdin_closes()
        module, function = arguments.handler.split(".")
        # Only the reporter may write to standard output.
        with passing_warnings_to(reporter.note), redirect_stdout(sys.stderr):
            output = getattr(import_module(f"{__name__}.{module}"), function)(arguments, reporter)
        reporter.done(output)
    except UsageError as error:
        reporter.error(str(error))
        return MISUSED
    except KeyboardInterrupt:
        reporter.error("Cancelled.")
        return CANCELLED
    except Exception as error:
        if reporter.verbose:
            traceback.print_exc()
        reporter.error(explain(error))
        return FAILED
    return 0
