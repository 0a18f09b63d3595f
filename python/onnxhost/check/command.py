"""The course of one check. Results go to a temporary folder; the user's output is written only once they agree."""

import sys
import tempfile
from pathlib import Path

from onnxhost._host import HostError, call, file_flags
from onnxhost.check import CannotRunError, UsageError, Verdict, plain
from onnxhost.check.backend import find_backend
from onnxhost.check.inputs import read_trial
from onnxhost.check.options import Options, parse
from onnxhost.check.pair import Pair
from onnxhost.check.pipeline import Pipeline
from onnxhost.check.rules.command import check_rules
from onnxhost.check.supervisor import running
from onnxhost.check.trials import find_reference
from onnxhost.check.verdict import conclude


def _check(options: Options, folder: Path) -> tuple[Verdict, str]:
    given = [read_trial(path) for path in options.inputs]
    try:
        subject = Pair(options.model, options.against, folder) if options.against else Pipeline(options, folder)
        for note in subject.notes:
            print(plain(note))
        with running("the original"):
            reference = find_reference(options, given, subject)
        return conclude(reference, subject, options.backend)
    except CannotRunError as failure:
        return Verdict.NOT_CHECKED, f"not checked: {failure}"


def _write_output(options: Options, output: str) -> None:
    """The host is deterministic, so running it again gives the checked model, with all its care for existing files."""
    call([*options.host_flags, *options.first_run_flags, *file_flags(options.model, output)], options.report)
    print(f"wrote {plain(output)}")


def _check_files(options: Options) -> None:
    for model in filter(None, [options.model, options.against]):
        if model.exists() and not model.is_file() and not model.is_dir():
            raise UsageError(f"{model}: the model is read several times, so it must be a regular file")
    # The host guards the files that it reads, but is not told of these.
    for written in (Path(path) for path in (options.output, options.report) if path):
        if written.exists() and any(given.exists() and written.samefile(given) for given in options.inputs):
            raise UsageError(f"{written}: it is one of the --inputs, and would be replaced")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    try:
        options.backend = find_backend(options.provider, dict(options.provider_option), options.custom_ops)
        if options.rules:
            return check_rules(options)
        _check_files(options)
        with tempfile.TemporaryDirectory(prefix="onnxhost-check-") as folder:
            verdict, conclusion = _check(options, Path(folder))
        print(plain(conclusion))
        if options.output and verdict == Verdict.SAME:
            _write_output(options, options.output)
        elif options.output:
            print(f"{plain(options.output)} was not written")
    except HostError as error:
        print(error, file=sys.stderr)
        return error.exit_code if error.exit_code > 0 else 128 - error.exit_code
    except (UsageError, OSError) as error:
        print(f"onnxhost-check: error: {plain(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return verdict
