"""A second process that loads a slow library while a command starts, and then does the work that needs it.

An import holds Python's lock, so a thread would gain nothing.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from typing import IO, Any, TypeVar

from curate.errors import CurateError

Result = TypeVar("Result")
_running: list[tuple[ThreadPoolExecutor, Any]] = []


@contextmanager
def loading(module: str) -> Iterator[None]:
    """Within this, `begin` sends its work to a process that has imported `module`, unless this one has."""
    if module in sys.modules:
        yield
        return
    # Not multiprocessing, which would run the command's own imports again first.
    command = [sys.executable, "-P", "-m", __name__, module]
    process: Any = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    _running.append((courier := ThreadPoolExecutor(1), process))
    try:
        yield
    finally:
        _running.pop()
        process.kill()
        courier.shutdown(cancel_futures=True)
        with suppress(OSError), process:  # Closing a pipe to a dead process can fail.
            pass


def begin(work: Callable[..., Result], *arguments: object) -> Callable[[], Result]:
    """Return a function that waits for `work(*arguments)`. With no second process, it does the work."""
    if not _running:
        return cache(partial(work, *arguments))
    courier, process = _running[-1]
    return courier.submit(_ask, process, partial(work, *arguments)).result


def load(*modules: str) -> None:
    gc.disable()  # Much of a large import goes on searching it for garbage.
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()


def _ask(process: Any, work: Callable[[], Result]) -> Result:
    try:
        _send(work, process.stdin)
        result, error = pickle.load(process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        raise CurateError(
            "curate's second process ended early, perhaps for want of memory. Run the command again with "
            "--jobs 1, which needs none; finished work is kept."
        ) from None
    if error is not None:
        raise error
    return result


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve(module: str) -> None:
    """Ends with an error that nobody sees when the command's pipe closes."""
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # What a library prints must not land among the answers.
        load(module)
        while True:
            _send(_attempt(pickle.load(sys.stdin.buffer)), answers)


def _attempt(work: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        return work(), None
    except Exception as error:
        return None, error


if __name__ == "__main__":
    _serve(sys.argv[1])
