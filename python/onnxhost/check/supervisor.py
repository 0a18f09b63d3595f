"""Runs the check in a second process, so that a crash of onnxruntime or of a provider still ends in a verdict."""

import contextlib
import functools
import mmap
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from multiprocessing.process import BaseProcess

from onnxhost.check import Verdict

CRASHES = {signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV}
_activity = mmap.mmap(-1, 256)  # which both processes see


def _note(text: str) -> None:
    _activity[:] = text.encode()[: len(_activity)].ljust(len(_activity))


@contextlib.contextmanager
def running(what: str) -> Iterator[None]:
    """Says what a crash is to be put down to."""
    earlier = _activity[:]
    _note(what)
    try:
        yield
    finally:
        _activity[:] = earlier


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _work(command: Callable[[], int], folder: str) -> None:
    tempfile.tempdir = folder
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(command())
    sys.exit(128 + signal.SIGINT)


def _pass_on(worker: BaseProcess, number: int, _: object) -> None:
    if worker.pid and worker.is_alive():
        os.kill(worker.pid, number)


def supervise(command: Callable[[], int]) -> int:
    """The exit code. onnxruntime must not be loaded yet, since its threads and devices would not survive the fork."""
    _note("a model")
    with tempfile.TemporaryDirectory(prefix="onnxhost-check-", ignore_cleanup_errors=True) as folder:
        worker = multiprocessing.get_context("fork").Process(target=_work, args=(command, folder))
        worker.start()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, functools.partial(_pass_on, worker))
        worker.join()
    code = worker.exitcode or 0
    if -code in CRASHES:
        what = _activity[:].decode(errors="replace").rstrip()
        print(f"not checked: onnxruntime crashed with {signal.Signals(-code).name} on {what}")
        return Verdict.NOT_CHECKED
    return code if code >= 0 else 128 - code
