"""The outputs of the model as it came, and how another model's outputs stand against them."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from onnxhost.check import CannotRunError, Verdict, plain
from onnxhost.check.backend import Backend
from onnxhost.check.compare import Comparer, Comparison, is_all_nan, is_blank
from onnxhost.check.graph import Outline
from onnxhost.check.inputs import Trial
from onnxhost.check.precision import Precision, output_precisions
from onnxhost.check.runtime import Session, Values
from onnxhost.check.sensitivity import Spread, movable_weights, nudged

WORDS = {Verdict.SAME: "same", Verdict.DIFFERENT: "DIFFERENT", Verdict.NOT_CHECKED: "not checked"}
# A random operator may have few outcomes, so that two runs agree by chance.
RANDOM_REPEATS = 8


class RandomModelError(Exception):
    """Two runs on the same inputs give different outputs."""


@dataclass
class Judgement:
    lines: list[str] = field(default_factory=list)
    verdicts: set[Verdict] = field(default_factory=set)
    failure: str = ""  # why the model did not run


class Reference:
    def __init__(
        self,
        outline: Outline,
        session: Session,
        candidates: Iterable[list[Trial]],
        backend: Backend,
        comparer: Comparer,
    ) -> None:
        """Takes the first list of trials on which the model is steady and shows something, else the first steady one.

        Raises CannotRunError if the first list does not run, and RandomModelError if none is steady.
        """
        self._outline, self._session, self._backend, self._comparer = outline, session, backend, comparer
        self._precisions = output_precisions(outline.model)
        self._spreads: dict[tuple[int, Precision], dict[str, Spread]] = {}
        self.trials: list[Trial] = []
        for number, trials in enumerate(candidates):
            with contextlib.suppress(*[CannotRunError] if number else []):
                outputs = [session.run(trial.feeds) for trial in trials]
                values = [value for output in outputs for value in output.values()]
                is_telling = not all(map(is_blank, values)) and not any(map(is_all_nan, values))
                if (is_telling or not self.trials) and all(map(self._is_steady, trials, outputs)):
                    self.trials, self.outputs = trials, outputs
                    if is_telling:
                        break
        if not self.trials:
            raise RandomModelError
        self.blank_outputs = [name for name in self.outputs[0] if all(is_blank(each[name]) for each in self.outputs)]

    def _compare(self, name: str, before: object, after: object) -> Comparison:
        return self._comparer.compare(before, after, self._precisions[name])

    def _is_steady(self, trial: Trial, outputs: Values) -> bool:
        """Any model runs twice, since a custom operator may draw numbers too."""
        for _ in range(RANDOM_REPEATS if self._outline.random_operators else 1):
            again = self._session.run(trial.feeds)
            if any(self._compare(name, outputs[name], again[name]).verdict == Verdict.DIFFERENT for name in outputs):
                return False
        return True

    def _nudged_runs(self, trial: Trial, precision: Precision) -> Iterator[Values]:
        has_real_inputs = False
        for feeds in nudged(trial.feeds, precision):
            has_real_inputs = True
            with contextlib.suppress(CannotRunError):
                yield self._session.run(trial.feeds | feeds)
        for weights in [] if has_real_inputs else nudged(movable_weights(self._outline.small_weights()), precision):
            with contextlib.suppress(CannotRunError):
                yield Session(self._outline.path, self._backend, weights=weights).run(trial.feeds)

    def _spread(self, number: int, name: str) -> Spread:
        precision, expected = self._precisions[name], self.outputs[number]
        if (number, precision) not in self._spreads:
            spreads = self._spreads[number, precision] = {output: Spread() for output in expected}
            for outputs in self._nudged_runs(self.trials[number], precision):
                for output, spread in spreads.items():
                    spread.add(self._compare(output, expected[output], outputs[output]))
        return self._spreads[number, precision][name]

    @functools.cached_property
    def optimised_outputs(self) -> list[Values] | None:
        """The original's under the runtime's default optimisations; None if it does not run with them."""
        try:
            session = Session(self._outline.path, self._backend, optimised=True)
            return [session.run(trial.feeds) for trial in self.trials]
        except CannotRunError:
            return None

    def _beside_optimised_original(self, number: int, name: str, value: object, result: Comparison) -> Comparison:
        """A difference is no pass's doing if the optimisations make one like it in the original."""
        if self.optimised_outputs is None:
            return Comparison(Verdict.NOT_CHECKED, result.error, "the original does not run with them")
        original, spread = self.optimised_outputs[number][name], Spread()
        if (direct := self._compare(name, original, value)).verdict == Verdict.SAME:
            return direct
        spread.add(self._compare(name, self.outputs[number][name], original))
        if spread.explains(result):
            return Comparison(Verdict.NOT_CHECKED, result.error, "they change the original as much")
        return result

    def _judge_output(self, number: int, name: str, actual: Values, optimised: bool) -> Comparison:
        if name not in actual:
            return Comparison(Verdict.DIFFERENT, problem="it is gone")
        result = self._compare(name, self.outputs[number][name], actual[name])
        if optimised and result.verdict == Verdict.DIFFERENT:
            result = self._beside_optimised_original(number, name, actual[name], result)
        if result.verdict == Verdict.DIFFERENT and self._spread(number, name).explains(result):
            problem = "one unit in the last place moves the original as much"
            return Comparison(Verdict.NOT_CHECKED, result.error, problem)
        return result

    def judge(self, model: Path, *, optimised: bool = False) -> Judgement:
        """`optimised` runs the model with the runtime's default optimisations."""
        judgement = Judgement()
        try:
            session = Session(model, self._backend, optimised=optimised)
            for number, trial in enumerate(self.trials):
                self._judge_trial(judgement, number, session.run(trial.feeds), optimised)
        except CannotRunError as failure:
            judgement.failure = str(failure)
        return judgement

    def _judge_trial(self, judgement: Judgement, number: int, actual: Values, optimised: bool) -> None:
        expected = self.outputs[number]
        judgement.lines.append(plain(self.trials[number].label) + ", with onnxruntime's optimisations" * optimised)
        width = max((len(plain(name)) for name in expected | actual), default=0)
        for name in expected | actual:
            if name not in expected:
                text = "new, with nothing to compare it to"
            else:
                result = self._judge_output(number, name, actual, optimised)
                judgement.verdicts.add(result.verdict)
                error = f"largest error {result.error:<8.2g}  " if result.error or not result.problem else ""
                text = error + WORDS[result.verdict] + (f": {result.problem}" if result.problem else "")
                if result.verdict == Verdict.SAME and is_blank(expected[name]):
                    text = "empty or zero, before and after"
            judgement.lines.append(f"  {plain(name):{width}}  {text}")
