"""onnxhost-check: runs a model in onnxruntime before and after a pipeline, and compares the outputs."""

import sys
from enum import IntEnum


class Verdict(IntEnum):
    """The exit codes that onnxhost-check adds to the host's 1, 2 and 3."""

    SAME = 0
    DIFFERENT = 4
    NOT_CHECKED = 5


class UsageError(Exception):
    """The command line asks for something that cannot be done."""


class CannotRunError(Exception):
    """There are no outputs to compare, for the reason in the message."""


def plain(text: object) -> str:
    """Text from a model, made safe for one line of a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def _run() -> int:
    try:
        from onnxhost.check.command import main as run_command  # the extra may not be installed
    except ModuleNotFoundError as error:
        print(f"onnxhost-check: error: {error.name} is missing: install onnxhost[check]", file=sys.stderr)
        return 2
    return run_command(sys.argv[1:])


def main() -> int:
    from onnxhost.check.supervisor import supervise

    return supervise(_run)
