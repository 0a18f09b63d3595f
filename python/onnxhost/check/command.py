"""The course of one check. Results go to a temporary folder; the user's output is written only once they agree."""

import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from onnxhost._host import HostError, call, file_flags
from onnxhost.check import CannotRunError, UsageError, Verdict, plain
from onnxhost.check.backend import find_backend
from onnxhost.check.compare import Comparer
from onnxhost.check.graph import Outline
from onnxhost.check.inputs import Trial, fitted, read_trial
from onnxhost.check.options import Options, parse
from onnxhost.check.reference import Judgement, RandomModelError, Reference
from onnxhost.check.rules.command import check_rules
from onnxhost.check.runtime import Session
from onnxhost.check.search import Search

TEXT_SUFFIXES = (".onnxtxt", ".onnxtext")


def _trial_flags(options: Options, result: Path) -> list[str]:
    """The host's arguments for a run into the temporary folder, where the input's data cannot be reused."""
    kept = [flag for flag in options.host_flags if flag != "--external-data=reuse"]
    return [*kept, *file_flags(options.model, result)]


def _original(options: Options, result: Path) -> Path:
    """The model as a file that the runtime reads."""
    if options.model.suffix.lower() not in TEXT_SUFFIXES:
        return options.model
    binary = result.with_name("original.onnx")
    call(["--value-info=keep", *file_flags(options.model, binary)])
    return binary


def _reference(options: Options, given: list[Trial], result: Path) -> Reference:
    """Raises CannotRunError with the whole reason if the model has no outputs that a result could be held to."""
    before, after = Outline(_original(options, result)), Outline(result)
    given = [fitted(trial, before.inputs | after.inputs) for trial in given]
    hint = ""
    try:
        session = Session(before.path, options.backend.trusted)
        hint = "" if given else " (if random inputs are the cause, give --dim or --inputs)"
        candidates = [given] if given else Search(session, before, after, dict(options.dim), options.seed).candidates()
        return Reference(before, session, candidates, options.backend.trusted, Comparer(options.tolerance))
    except CannotRunError as failure:
        raise CannotRunError(f"the model does not run as it is{hint}: {failure}") from failure
    except RandomModelError as failure:
        reason = "the model is random: two runs on the same inputs give different outputs"
        if before.random_operators:
            reason += f"; give --inputs that switch off its random operators: {', '.join(before.random_operators)}"
        raise CannotRunError(reason) from failure


def _culprit(options: Options, result: Path, is_wrong: Callable[[Path], bool]) -> str:
    """Goes through the changes in order. Halving could miss the first, since a later pass may hide a difference."""
    report = call([*_trial_flags(options, result), *options.first_run_flags])
    for change in report["changes"]:
        number, run = change["position"], report["passes"][change["position"] - 1]
        call([*_trial_flags(options, result), f"--stop-after={number}@{change['round']}"])
        if is_wrong(result):
            label = f" with id '{run['id']}'" if run.get("id") else ""
            when = f", in round {change['round']}" if run["rounds"] > 1 else ""
            return plain(f"the first pass at fault is '{run['pass']}'{label}, number {number} of those that ran{when}")
    return "no single pass could be shown to be at fault"


def _show(lines: list[str]) -> None:
    print(*lines, sep="\n", end="\n" if lines else "", flush=True)


def _conclude(
    reference: Reference, result: Path, blame: Callable[[Callable[[Path], bool]], str]
) -> tuple[Verdict, str]:
    """Judges the result as it is, and then as most users run it: with the runtime's optimisations."""

    def fault(judgement: Judgement, optimised: bool) -> tuple[Verdict, str] | None:
        when = " with onnxruntime's optimisations" * optimised
        if Verdict.DIFFERENT in judgement.verdicts:
            culprit = blame(lambda step: Verdict.DIFFERENT in reference.judge(step, optimised=optimised).verdicts)
            return Verdict.DIFFERENT, f"DIFFERENT{when}: {culprit}"
        if judgement.failure:
            culprit = blame(lambda step: bool(reference.judge(step, optimised=optimised).failure))
            reason = f"the result does not run{when}; {culprit}: {plain(judgement.failure)}"
            return Verdict.NOT_CHECKED, f"not checked: {reason}"
        return None

    unoptimised = reference.judge(result)
    _show(unoptimised.lines)
    if found := fault(unoptimised, optimised=False):
        return found
    optimised = reference.judge(result, optimised=True)
    if optimised.failure and reference.optimised_outputs is None:
        _show(["neither the model nor the result runs with onnxruntime's optimisations"])
    else:
        _show(optimised.lines if optimised.verdicts - unoptimised.verdicts else [])
        if found := fault(optimised, optimised=True):
            return found
    if unoptimised.verdicts - {Verdict.SAME}:
        return Verdict.NOT_CHECKED, "not checked: not every output could be compared; try real inputs with --inputs"
    if len(reference.blank_outputs) == len(reference.outputs[0]):
        return Verdict.NOT_CHECKED, "not checked: every output is empty or zero; try real inputs with --inputs"
    return Verdict.SAME, ""


def _check(options: Options, result: Path) -> tuple[Verdict, str]:
    given = [read_trial(path) for path in options.inputs]
    summary = call([*_trial_flags(options, result), *options.first_run_flags], options.report).summary
    for line in summary.splitlines():
        if not line.startswith(f"wrote {result}"):
            print(line, file=sys.stderr)
    try:
        reference = _reference(options, given, result)
    except CannotRunError as failure:
        return Verdict.NOT_CHECKED, f"not checked: {plain(failure)}"
    verdict, conclusion = _conclude(reference, result, functools.partial(_culprit, options, result))
    blank = f"; empty or zero throughout: {plain(', '.join(reference.blank_outputs))}" * bool(reference.blank_outputs)
    return verdict, conclusion or f"same: every output agrees on {options.backend.trusted.provider}{blank}"


def _write_output(options: Options, output: str) -> None:
    """The host is deterministic, so running it again gives the checked model, with all its care for existing files."""
    call([*options.host_flags, *options.first_run_flags, *file_flags(options.model, output)], options.report)
    print(f"wrote {plain(output)}")


def _check_files(options: Options) -> None:
    if options.model.exists() and not options.model.is_file() and not options.model.is_dir():
        raise UsageError(f"{options.model}: the model is read several times, so it must be a regular file")
    # The host guards the files that it reads, but is not told of these.
    for written in (Path(path) for path in (options.output, options.report) if path):
        if written.exists() and any(given.exists() and written.samefile(given) for given in options.inputs):
            raise UsageError(f"{written}: it is one of the --inputs, and would be replaced")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    try:
        options.backend = find_backend(options.provider, dict(options.provider_option), options.custom_ops)
        options.provider = options.backend.trusted.provider
        if options.rules:
            return check_rules(options)
        _check_files(options)
        with tempfile.TemporaryDirectory(prefix="onnxhost-check-") as folder:
            verdict, conclusion = _check(options, Path(folder, "result.onnx"))
        print(conclusion)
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
