"""Calls a function in a second process, since an odd case can crash onnxruntime."""

import faulthandler
import functools
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from onnxhost.check import CannotRunError

Result = TypeVar("Result")


@functools.cache
def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("fork"), initializer=faulthandler.disable)


def stop_worker() -> None:
    _worker().shutdown()
    _worker.cache_clear()


def isolated(function: Callable[..., Result], *arguments: object) -> Result:
    """Raises CannotRunError after a crash."""
    try:
        return _worker().submit(function, *arguments).result()
    except BrokenProcessPool as error:
        stop_worker()
        raise CannotRunError("onnxruntime crashed") from error
