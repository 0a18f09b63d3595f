"""The outputs of the model as it came, and how another model's outputs stand against them."""

import contextlib
import copy
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from onnxhost.check import CannotRunError, Verdict, plain
from onnxhost.check.backend import CPU, Backend
from onnxhost.check.compare import Comparer, Comparison, is_all_nan, is_blank
from onnxhost.check.graph import Outline
from onnxhost.check.inputs import Trial
from onnxhost.check.precision import Precision, output_precisions
from onnxhost.check.runtime import Model, Session, Values
from onnxhost.check.sensitivity import Spread, movable_weights, nudged
from onnxhost.check.supervisor import running

WORDS = {Verdict.SAME: "same", Verdict.DIFFERENT: "DIFFERENT", Verdict.NOT_CHECKED: "not checked"}
# A random operator may have few outcomes, so that two runs agree by chance.
RANDOM_REPEATS = 8
MOST_OPERATORS_SHOWN = 8
SENSITIVE = "one unit in the last place moves the original as much"


class RandomModelError(Exception):
    """Two runs on the same inputs give different outputs."""


@dataclass
class Judgement:
    lines: list[str] = field(default_factory=list)
    verdicts: set[Verdict] = field(default_factory=set)
    failure: str = ""  # why the model did not run
    is_sensitive: bool = False  # an output differs, but no more than rounding moves the original
    is_idle: bool = False  # the provider left every node to the CPU
    share: str = ""  # of the nodes that it took

    @property
    def differs(self) -> bool:
        return Verdict.DIFFERENT in self.verdicts


def _described(result: Comparison) -> str:
    figures = f"largest error {result.error:<8.2g}  " if result.error or not result.problem else ""
    if result.cosine is not None:
        figures = f"error {result.error:<8.2g}  cosine {result.cosine:.6f}  "
    word = "close" if result.verdict == Verdict.SAME and result.is_rough else WORDS[result.verdict]
    return figures + word + (f": {result.problem}" if result.problem else "")


def _note_placement(judgement: Judgement, session: Session, provider: str) -> None:
    taken, left = session.placement()
    operators = ", ".join(f"{count} {operator}" for operator, count in left.most_common(MOST_OPERATORS_SHOWN))
    rest = f"; left to the CPU: {operators}{', ...' * (len(left) > MOST_OPERATORS_SHOWN)}" * bool(left)
    judgement.share, judgement.is_idle = f"{taken} of {taken + left.total()} nodes", not taken
    judgement.lines.append(f"{provider} took {judgement.share}{rest}")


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
        self._outline, self._session, self._own_backend = outline, session, backend
        self.backend, self.comparer = backend, comparer  # of the models that are judged
        precisions = output_precisions(outline.model).items()
        self._precisions = {outline.source.names.get(name, name): precision for name, precision in precisions}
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

    def with_rules(self, comparer: Comparer, backend: Backend) -> "Reference":
        """The same outputs, to judge models by another measure or on another back end."""
        other = copy.copy(self)
        other.comparer, other.backend, other._spreads = comparer, backend, {}
        return other

    def starting_from(self, model: Model) -> "Reference":
        """Another model's outputs on the same inputs."""
        return Reference(Outline(model), Session(model, self.backend), [self.trials], self.backend, self.comparer)

    def _compare(self, name: str, before: object, after: object) -> Comparison:
        return self.comparer.compare(before, after, self._precisions[name])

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
                yield Session(self._outline.source, self._own_backend, weights=weights).run(trial.feeds)

    def _spread(self, number: int, name: str) -> Spread:
        precision, expected = self.comparer.coarsened(self._precisions[name]), self.outputs[number]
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
            session = Session(self._outline.source, self._own_backend, optimised=True)
            return [session.run(trial.feeds) for trial in self.trials]
        except CannotRunError:
            return None

    def _beside_optimised_original(self, number: int, name: str, value: object, result: Comparison) -> Comparison:
        """A difference is no pass's doing if the optimisations make one like it in the original."""
        if self.optimised_outputs is None:
            return replace(result, verdict=Verdict.NOT_CHECKED, problem="the original does not run with them")
        original, spread = self.optimised_outputs[number][name], Spread()
        if (direct := self._compare(name, original, value)).verdict == Verdict.SAME:
            return direct
        spread.add(self._compare(name, self.outputs[number][name], original))
        if spread.explains(result):
            return replace(result, verdict=Verdict.NOT_CHECKED, problem="they change the original as much")
        return result

    def _judge_output(self, number: int, name: str, actual: Values, optimised: bool) -> Comparison:
        if name not in actual:
            return Comparison(Verdict.DIFFERENT, problem="it is gone")
        result = self._compare(name, self.outputs[number][name], actual[name])
        if optimised and result.verdict == Verdict.DIFFERENT:
            result = self._beside_optimised_original(number, name, actual[name], result)
        if result.verdict == Verdict.DIFFERENT and self._spread(number, name).explains(result):
            return replace(result, verdict=Verdict.NOT_CHECKED, problem=SENSITIVE)
        return result

    def judge(self, model: Model, *, optimised: bool = False) -> Judgement:
        """`optimised` runs the model with the runtime's default optimisations, and allows for what they do."""
        return self._judge(model, ", with onnxruntime's optimisations" * optimised, optimised, optimised)

    def judge_apart(self, model: Model, how: str, *, optimised: bool = False) -> Judgement:
        """For a way to run a model that the original has not been through. `how` says which."""
        return self._judge(model, f",{how}", optimised, False)

    def _judge(self, model: Model, how: str, optimised: bool, beside_optimised: bool) -> Judgement:
        judgement = Judgement()
        what = f"the result{how}"
        try:
            with running(what):
                session = Session(model, self.backend, optimised=optimised)
            if self.backend.provider != CPU:
                _note_placement(judgement, session, self.backend.provider)
            for number, trial in enumerate(self.trials):
                with running(what):
                    actual = session.run(trial.feeds)
                judgement.lines.append(trial.label + how)
                self._judge_trial(judgement, number, actual, model, beside_optimised)
        except CannotRunError as failure:
            judgement.failure = str(failure)
        return judgement

    def _judge_trial(self, judgement: Judgement, number: int, actual: Values, model: Model, optimised: bool) -> None:
        expected, renamed = self.outputs[number], {old: new for new, old in reversed(list(model.names.items()))}
        labels = {name: plain(renamed.get(name, name) if name in actual else name) for name in expected | actual}
        width = max(map(len, labels.values()), default=0)
        for name, label in labels.items():
            if name not in expected:
                text = "new, with nothing to compare it to"
            else:
                result = self._judge_output(number, name, actual, optimised)
                judgement.verdicts.add(result.verdict)
                judgement.is_sensitive |= result.problem == SENSITIVE
                is_empty = result.verdict == Verdict.SAME and is_blank(expected[name])
                text = "not checked: empty or zero, before and after" if is_empty else _described(result)
            judgement.lines.append(f"  {label:{width}}  {text}")
