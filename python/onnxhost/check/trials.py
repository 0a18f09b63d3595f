"""Chooses the inputs for a subject, and runs its original on them."""

import contextlib
from collections.abc import Iterable, Iterator

from onnxhost.check import CannotRunError, UsageError
from onnxhost.check.compare import Comparer
from onnxhost.check.graph import Outline
from onnxhost.check.inputs import Trial, fitted
from onnxhost.check.options import Options
from onnxhost.check.reference import RandomModelError, Reference
from onnxhost.check.runtime import Session
from onnxhost.check.search import Search
from onnxhost.check.sizes import tensor_within
from onnxhost.check.subject import Cut, Subject


def _candidates(
    options: Options, given: list[Trial], session: Session, before: Outline, after: Outline
) -> Iterable[list[Trial]]:
    if not given:
        return Search(session, before, after, dict(options.dim), options.seed).candidates()
    return [[fitted(trial, before.inputs | after.inputs) for trial in given]]


def _through_front(options: Options, given: list[Trial], cut: Cut) -> Iterator[list[Trial]]:
    """An inner tensor may be a shape or an index, so the original's own values for it are the best ones."""
    front, session = Outline(cut.front), Session(cut.front, options.backend.trusted)
    for number, trials in enumerate(
        _candidates(options, given, session, front, front if given else Outline(cut.sized()))
    ):
        with contextlib.suppress(*[CannotRunError] if number else []):
            runs = [(trial, session.run(trial.feeds)) for trial in trials]
            yield [Trial(trial.label, trial.feeds | {name: run[name] for name in cut.names}) for trial, run in runs]


def _in_old_names(trial: Trial, subject: Subject, before: Outline) -> Trial:
    """A file may have a renamed input under either name."""
    names = {
        new: old for new, old in subject.result.names.items() if old not in trial.feeds and new not in before.inputs
    }
    return Trial(trial.label, {names.get(name, name): feed for name, feed in trial.feeds.items()})


def _take_element_types(after: Outline, before: Outline) -> None:
    """Inputs are made at the result's sizes, but for the original."""
    for name in after.inputs.keys() & before.inputs.keys():
        if (new := tensor_within(after.inputs[name])) and (old := tensor_within(before.inputs[name])):
            new.elem_type = old.elem_type


def find_reference(options: Options, given: list[Trial], subject: Subject) -> Reference:
    """Raises CannotRunError with the whole reason if the model has no outputs that a result could be held to."""
    before, backend, cut = Outline(subject.original), options.backend.trusted, subject.cut
    given = [_in_old_names(trial, subject, before) for trial in given]
    comparer = Comparer(options.tolerance, allows_other_reals=subject.result.converts_feeds)
    hint = ""
    try:
        session = Session(before.source, backend)
        hint = "" if given else " (if random inputs are the cause, give --dim or --inputs)"
        if cut and not any(name in trial.feeds for trial in given for name in cut.names):
            # A model is often cut because its front does not run, and --dim may name a dimension of the new inputs.
            with contextlib.suppress(*[] if given else [CannotRunError, UsageError]):
                return Reference(before, session, _through_front(options, given, cut), backend, comparer)
        after = Outline(subject.result)
        if subject.result.converts_feeds:
            _take_element_types(after, before)
        return Reference(before, session, _candidates(options, given, session, before, after), backend, comparer)
    except CannotRunError as failure:
        raise CannotRunError(f"the model does not run as it is{hint}: {failure}") from failure
    except RandomModelError as failure:
        reason = "the model is random: two runs on the same inputs give different outputs"
        if before.random_operators:
            reason += f"; give --inputs that switch off its random operators: {', '.join(before.random_operators)}"
        raise CannotRunError(reason) from failure
