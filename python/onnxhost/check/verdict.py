"""Comes to a verdict on a subject, in as many runs as it needs, and prints each."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from onnxhost.check import CannotRunError, Verdict, layers, plain
from onnxhost.check.backend import CPU, QNN, Backend
from onnxhost.check.graph import Outline
from onnxhost.check.loss import INTEGER_ARITHMETIC, NARROW_FLOATS, LossComparer, formats_of
from onnxhost.check.overflow import Overflow, overflows
from onnxhost.check.reference import Judgement, RandomModelError, Reference
from onnxhost.check.runtime import Model
from onnxhost.check.subject import Subject, Test
from onnxhost.check.twin import Twin

OPTIMISED = " with onnxruntime's optimisations"
Judge: TypeAlias = Callable[[Model], Judgement]


class Conclusion(NamedTuple):
    verdict: Verdict
    text: str


def _not_checked(reason: str) -> Conclusion:
    return Conclusion(Verdict.NOT_CHECKED, f"not checked: {reason}")


def _show(lines: list[str]) -> None:
    print(*map(plain, lines), sep="\n", end="\n" if lines else "", flush=True)


def _fault(judgement: Judgement, judge: Judge, blame: Callable[[Test], str], when: str = "") -> Conclusion | None:
    """`judge` gave the judgement."""
    if judgement.differs:
        return Conclusion(Verdict.DIFFERENT, f"DIFFERENT{when}: {blame(lambda step: judge(step).differs)}")
    if judgement.failure:
        culprit = blame(lambda step: bool(judge(step).failure))
        return _not_checked(f"the result does not run{when}; {culprit}: {judgement.failure}")
    return None


def _agreement(reference: Reference, judgement: Judgement) -> Conclusion:
    """For a judgement with no fault. An output that is blank on both sides shows nothing, and is not counted."""
    blank, count, provider = reference.blank_outputs, len(reference.outputs[0]), reference.backend.provider
    if judgement.is_idle:
        return _not_checked(f"{provider} ran no node of the result, so this shows nothing about it")
    if judgement.verdicts - {Verdict.SAME}:
        other_way = ", or a --tolerance that suits your task" * judgement.is_sensitive
        return _not_checked(f"not every output could be compared; try real inputs with --inputs{other_way}")
    if len(blank) == count:
        return _not_checked("every output is empty or zero; try real inputs with --inputs")
    compared = count - len(blank)
    which = (
        f"{compared} of {count} outputs {'agrees' if compared == 1 else 'agree'}" if blank else "every output agrees"
    )
    where = f"on {provider}" + f" (it took {judgement.share})" * bool(judgement.share)
    text = f"same: {which} {where}"
    if isinstance(comparer := reference.comparer, LossComparer):
        text = f"close: {which} {where} within {comparer.allowed:.2g}, with {' and '.join(sorted(comparer.formats))}"
    if blank:
        text += f"; NOT CHECKED, being empty or zero throughout: {', '.join(blank)}; try real inputs with --inputs"
    return Conclusion(Verdict.SAME, text)


def _optimised(reference: Reference, subject: Subject, first: Judgement) -> Conclusion | None:
    """As most users run the result. `first` is the judgement without the runtime's optimisations."""
    judge = functools.partial(reference.judge, optimised=True)
    judgement = judge(subject.result)
    if judgement.failure and reference.optimised_outputs is None:
        _show([f"neither the model nor the result runs{OPTIMISED}"])
        return None
    _show(judgement.lines if judgement.verdicts - first.verdicts else [])
    return _fault(judgement, judge, subject.blame, OPTIMISED)


def _as_it_is(reference: Reference, subject: Subject, first: Judgement) -> Conclusion:
    fault = _fault(first, reference.judge, subject.blame) or _optimised(reference, subject, first)
    return fault or _agreement(reference, first)


def _exact_stretches(reference: Reference, subject: Subject) -> Conclusion | None:
    """The tolerance of a few bits would hide a fault of any other pass."""
    for stretch in subject.exact_stretches():
        try:
            strict = reference if stretch.start is subject.original else reference.starting_from(stretch.start)
        except (CannotRunError, RandomModelError):
            _show([f"{stretch.label}: not checked on their own, since the model before them does not run here"])
            continue
        judgement = strict.judge(stretch.end)
        if fault := _fault(judgement, strict.judge, stretch.blame):
            _show([f"{stretch.label}, on their own:", *judgement.lines])
            return fault
        is_same = judgement.verdicts == {Verdict.SAME}
        _show([f"{stretch.label}: {'same' if is_same else 'not every output could be compared'}, on their own"])
    return None


def _quantized_layers(subject: Subject, least_allowed: float) -> Conclusion | None:
    found = [layer for pair in subject.quantizations() for layer in layers.layers(*pair)]
    errors = {layer: layer.error for layer in found if layer.error is not None}
    for layer, error in errors.items():
        if error > (allowed := max(layers.TOLERANCES[layer.bits], least_allowed)):
            figures = f"on its own its error is {error:.2g}, and {allowed:.2g} is allowed with {layer.bits} bits"
            return Conclusion(Verdict.DIFFERENT, f"DIFFERENT: the weight of '{layer.word}' is wrong: {figures}")
    if found:
        largest = f"; the largest error is {max(errors.values()):.2g}" if errors else ""
        _show([f"quantized products that were compared on their own: {len(errors)} of {len(found)}{largest}"])
    return None


class Narrowed:
    """The checks of a result that computes in float16 or bfloat16. They raise CannotRunError."""

    def __init__(self, reference: Reference, subject: Subject, formats: list[str]) -> None:
        self._reference, self._subject, self._formats = reference, subject, formats
        self._cpu = Backend(custom_ops=reference.backend.custom_ops)
        self._twins = _loosened(reference, subject.formats, self._cpu, allows_other_reals=True)
        self._when = f" with each node rounded to {' or '.join(formats)}"

    def _judge(self, model: Model) -> Judgement:
        for name in self._formats:
            model = Twin(model, NARROW_FLOATS[name]).model()
        return self._twins.judge_apart(model, self._when)

    def _overflows(self, model: Model, judgement: Judgement | None = None) -> list[Overflow]:
        """Those that may be harmless count only if the outputs suffer."""
        found = overflows(model, self._cpu, [trial.feeds for trial in self._reference.trials])
        others = [each for each in found if not each.may_be_harmless]
        return others or (found if found and (judgement or self._judge(model)).differs else [])

    def _is_right(self, model: Model) -> bool:
        judgement = self._judge(model)
        return not judgement.differs and not judgement.failure and not self._overflows(model, judgement)

    def conclude(self) -> Conclusion:
        judgement = self._judge(self._subject.result)
        if judgement.failure:
            raise CannotRunError(judgement.failure)
        _show(judgement.lines)
        if "float16" in self._formats and (found := self._overflows(self._subject.result, judgement)):
            count = f"; {len(found)} tensors overflow in all" * (len(found) > 1)
            _show([f"{found[0]}{count}"])
            cure = self._subject.cure(self._overflows, self._is_right)
            return Conclusion(Verdict.DIFFERENT, f"DIFFERENT on a device: float16 overflows; {cure}")
        return _fault(judgement, self._judge, self._subject.blame, self._when) or _agreement(self._twins, judgement)


def _with_fewer_bits(reference: Reference, subject: Subject) -> Conclusion:
    first, narrow = reference.judge(subject.result), sorted(subject.formats & NARROW_FLOATS.keys())
    _show(first.lines)
    lacks_kernel = "bfloat16" in narrow and "NOT_IMPLEMENTED" in first.failure
    if not narrow or (first.failure and not lacks_kernel):
        return _as_it_is(reference, subject, first)
    try:
        rounded = Narrowed(reference, subject, narrow).conclude()
    except CannotRunError as failure:
        rounded = _not_checked(f"the result does not run with each node rounded to {' or '.join(narrow)}: {failure}")
    if lacks_kernel and reference.backend.provider == CPU:
        return Conclusion(rounded.verdict, f"{rounded.text}; bfloat16 was emulated, since the CPU lacks kernels for it")
    if rounded.verdict == Verdict.DIFFERENT:
        return rounded
    real = _as_it_is(reference, subject, first)
    return rounded if real.verdict == Verdict.SAME != rounded.verdict else real


def _conversions(reference: Reference, subject: Subject) -> Conclusion | None:
    """The tolerance of quantized weights would hide what float16 does wrong."""
    cpu = Backend(custom_ops=reference.backend.custom_ops)
    for name, stretch in subject.conversions():
        try:
            own = _loosened(reference.starting_from(stretch.start), {name}, cpu, allows_other_reals=True)
            judgement = own.judge_apart(Twin(stretch.end, NARROW_FLOATS[name]).model(), f" in {name}")
        except (CannotRunError, RandomModelError) as failure:
            judgement = Judgement(failure=str(failure))
        if judgement.differs:
            _show([f"{stretch.label}, on its own:", *judgement.lines])
            return Conclusion(Verdict.DIFFERENT, f"DIFFERENT in {name}: {stretch.blame(lambda _: True)}")
        is_close = judgement.verdicts == {Verdict.SAME} and not judgement.failure
        _show([f"{stretch.label}: {'close' if is_close else 'not every output could be compared'}, on its own"])
    return None


def _on_plugin(reference: Reference, subject: Subject) -> Conclusion:
    """Once, with the optimisations, since a compiler is slow and takes fewer nodes without them."""
    provider = reference.backend.provider
    _show([f"running the result on {provider}"])
    judgement = reference.judge_apart(subject.result, f" on {provider}", optimised=True)
    _show(judgement.lines[:1] if judgement.is_idle else judgement.lines)  # the outputs are then the CPU's
    if judgement.failure:
        return _not_checked(f"the result agrees on the CPU, but does not run on {provider}: {judgement.failure}")
    if judgement.differs and not judgement.is_idle:
        return Conclusion(Verdict.DIFFERENT, f"DIFFERENT on {provider}, though the result agrees on the CPU")
    return _agreement(reference, judgement)


def _loosened(reference: Reference, formats: set[str], backend: Backend, allows_other_reals: bool = False) -> Reference:
    old = reference.comparer
    loose = LossComparer(old.tolerance, allows_other_reals or old.allows_other_reals, frozenset(formats))
    return reference.with_rules(loose if formats else old, backend)


def conclude(reference: Reference, subject: Subject, backend: Backend) -> Conclusion:
    """`backend` is the one that the user chose, and the reference's is the one that it trusts."""
    if subject.formats:
        if fault := _exact_stretches(reference, subject) or _quantized_layers(
            subject, reference.comparer.tolerance or 0
        ):
            return fault
        reference = _loosened(reference, subject.formats, reference.backend)
        conclusion = _with_fewer_bits(reference, subject)
        if conclusion.verdict == Verdict.SAME and len(subject.formats) > 1:
            conclusion = _conversions(reference, subject) or conclusion
    else:
        first = reference.judge(subject.result)
        _show(first.lines)
        conclusion = _as_it_is(reference, subject, first)
    if backend.is_plugin and conclusion.verdict == Verdict.SAME:
        # Qualcomm's NPU computes floats in float16, and rounds otherwise where the model quantizes.
        own = (
            {"float16", *formats_of(Outline(subject.result)) & {INTEGER_ARITHMETIC}}
            if backend.provider == QNN
            else set()
        )
        return _on_plugin(_loosened(reference, subject.formats | own, backend), subject)
    return conclusion
