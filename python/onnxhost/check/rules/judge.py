"""Compares a case with what a rule made of it.

onnxruntime runs both, and most often they agree. Where they do not, `blame` asks for a second opinion.
"""

import contextlib
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from random import Random

import numpy as np
import onnx

from onnxhost.check import CannotRunError, Verdict
from onnxhost.check.backend import CPU
from onnxhost.check.compare import Comparer, is_all_nan
from onnxhost.check.precision import BY_ELEMENT, DOUBLE, PRECISIONS, Precision
from onnxhost.check.rules.blame import Trial
from onnxhost.check.rules.case import Case
from onnxhost.check.rules.exact import Evaluator
from onnxhost.check.rules.values import FLOATING, STYLES, converted, is_real
from onnxhost.check.runtime import Array, Session

STYLES_IN_A_CASE = 5


class Finding(Enum):
    INVALID = auto()  # the left side does not run
    UNDECIDED = auto()
    EMPTY = auto()
    SAME = auto()
    WRONG = auto()


@dataclass
class Judgement:
    finding: Finding
    problem: str = ""
    feeds: dict[str, Array] = field(default_factory=dict)
    before: Array | None = None
    after: Array | None = None


class Side:
    """A model in onnxruntime. The exact evaluator stands in where that has no kernel. Raises CannotRunError."""

    def __init__(self, model: onnx.ModelProto, provider: str) -> None:
        self.model, self.exact = model, Evaluator(model)
        self._session: Session | None = None
        try:
            self._session = Session(model, provider)
        except CannotRunError as failure:
            if "NOT_IMPLEMENTED" not in str(failure):
                raise
        self.is_stood_in = self._session is None
        self.is_on_provider = provider == CPU or bool(self._session and self._session.placement()[0])

    def checked(self, output: Array, feeds: dict[str, Array]) -> Array:
        """`output`, but with onnxruntime's word on as many nodes as it can run. That is slow for a stand-in."""
        if not self.is_stood_in:
            return output
        return Evaluator(self.model, prefers_runtime=True).run(feeds).output.astype(output.dtype)

    def run(self, feeds: dict[str, Array]) -> Array:
        output = self.model.graph.output[0]
        if self._session is None:
            return converted(self.exact.run(feeds).output, output.type.tensor_type.elem_type)
        return np.asarray(self._session.run(feeds)[output.name])


def _flaw(model: onnx.ModelProto) -> str:
    """Why it is not valid ONNX."""
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return " ".join(str(error).split())
    return ""


def _agree_at_a_glance(before: Array, after: Array, tolerance: float) -> bool:
    """Stricter than the Comparer, and much quicker."""
    if before.shape != after.shape or not is_real(before) or before.tobytes() == after.tobytes():
        return before.shape == after.shape and before.tobytes() == after.tobytes()
    return bool((np.abs(after.astype(np.float64) / before.astype(np.float64) - 1) <= tolerance).all())


@dataclass(frozen=True)
class Judge:
    provider: str
    tolerance: float | None  # in place of the precision's
    finest: Precision  # that the rule can be held to

    def _trial(self, case: Case, original: Side, result: Evaluator, feeds: dict[str, Array]) -> Trial:
        reals = [element for element in FLOATING if element in case.arithmetic] or [onnx.TensorProto.FLOAT]
        element = max(reals, key=BY_ELEMENT.__getitem__)
        # The reference evaluator computes some operators in float.
        step, own = max(BY_ELEMENT[element], self.finest, PRECISIONS["float32"] if original.is_stood_in else DOUBLE)
        evaluators = [original.exact, result]
        return Trial(evaluators, feeds, element, Precision(step, own if self.tolerance is None else self.tolerance))

    def _failure(self, case: Case, original: Side, result: onnx.ModelProto, seen: Judgement) -> Judgement:
        """The result does not load or run in onnxruntime, as `seen` says. That may be the runtime's fault."""
        assert seen.before is not None
        wrong = replace(seen, finding=Finding.WRONG)
        if _flaw(case.model):
            return seen
        if flaw := _flaw(result):
            return replace(wrong, problem=f"the result is not valid: {flaw}")
        trial = self._trial(case, original, Evaluator(result), seen.feeds)
        try:
            is_defined = not trial.evaluators[0].run(seen.feeds).is_undefined
        except CannotRunError:
            return seen
        try:
            run = trial.evaluators[1].run(seen.feeds)
            after = converted(run.output, result.graph.output[0].type.tensor_type.elem_type)
            is_wrong = run.is_undefined or bool(trial.problem(seen.before, after))
        except CannotRunError:
            is_wrong = not case.is_empty  # on which both evaluators are frail
        return wrong if is_defined and is_wrong else seen

    def _compare(self, trial: Trial, original: Side, rewritten: Side, before: Array) -> Judgement:
        after = rewritten.run(trial.feeds)
        if (
            _agree_at_a_glance(before, after, trial.precision.tolerance)
            or Comparer(trial.precision.tolerance).compare(before, after).verdict != Verdict.DIFFERENT
        ):
            if is_all_nan(before):
                return Judgement(Finding.UNDECIDED, "every element is NaN")
            if not original.is_on_provider and not rewritten.is_on_provider:
                return Judgement(Finding.UNDECIDED, f"{self.provider} took no node")
            return Judgement(Finding.SAME if before.size else Finding.EMPTY)
        with contextlib.suppress(CannotRunError):
            problem = trial.problem(before, after)
            if problem and (original.is_stood_in or rewritten.is_stood_in):
                problem = trial.problem(original.checked(before, trial.feeds), rewritten.checked(after, trial.feeds))
            if problem:
                return Judgement(Finding.WRONG, problem, trial.feeds, before, after)
        return Judgement(Finding.UNDECIDED, "the outputs differ, but rounding or an evaluator may be the cause")

    def judge(self, case: Case, result: onnx.ModelProto | str) -> Judgement:
        """`result` may be the host's complaint about the rule."""
        try:
            original = Side(case.model, self.provider)
        except CannotRunError as failure:
            return Judgement(Finding.INVALID, str(failure))
        others = Random(sum(case.genes.values())).sample(STYLES[1:], STYLES_IN_A_CASE - 1)
        judgements, rewritten = [], None
        for style in (STYLES[0], *sorted(others, key=STYLES.index)):
            feeds = case.feeds(style)
            try:
                before = original.run(feeds)
            except CannotRunError as failure:
                judgements.append(Judgement(Finding.INVALID, str(failure)))
                continue
            if isinstance(result, str):
                return Judgement(Finding.WRONG, result, feeds, before)
            try:
                rewritten = rewritten or Side(result, self.provider)
                trial = self._trial(case, original, rewritten.exact, feeds)
                judgements.append(self._compare(trial, original, rewritten, before))
            except CannotRunError as failure:
                seen = Judgement(Finding.UNDECIDED, f"the result does not run: {failure}", feeds, before)
                judgements.append(self._failure(case, original, result, seen))
            if judgements[-1].finding == Finding.WRONG:
                break
        return max(judgements, key=lambda judgement: judgement.finding.value)

    def judge_all(self, pairs: list[tuple[Case, onnx.ModelProto | str]]) -> list[Judgement]:
        """Stops after the first that is wrong."""
        judgements = []
        for case, result in pairs:
            with np.errstate(all="ignore"):
                judgements.append(self.judge(case, result))
            if judgements[-1].finding == Finding.WRONG:
                break
        return judgements
