"""The checks of a result that has fewer bits than its original on purpose."""

from onnxhost.check import CannotRunError, Verdict, layers
from onnxhost.check.backend import CPU, Backend
from onnxhost.check.conclusion import Conclusion, agreement, as_it_is, fault_in, loosened, not_checked, show
from onnxhost.check.loss import NARROW_FLOATS
from onnxhost.check.overflow import Overflow, overflows
from onnxhost.check.reference import Judgement, RandomModelError, Reference
from onnxhost.check.runtime import Model
from onnxhost.check.subject import Subject
from onnxhost.check.twin import Twin


def _exact_stretches(reference: Reference, subject: Subject) -> Conclusion | None:
    """The tolerance of a few bits would hide a fault of any other pass."""
    for stretch in subject.exact_stretches():
        try:
            strict = reference if stretch.start is subject.original else reference.starting_from(stretch.start)
        except (CannotRunError, RandomModelError):
            show([f"{stretch.label}: not checked on their own, since the model before them does not run here"])
            continue
        judgement = strict.judge(stretch.end)
        if fault := fault_in(judgement, strict.judge, stretch.blame):
            show([f"{stretch.label}, on their own:", *judgement.lines])
            return fault
        is_same = judgement.verdicts == {Verdict.SAME}
        show([f"{stretch.label}: {'same' if is_same else 'not every output could be compared'}, on their own"])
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
        show([f"quantized products that were compared on their own: {len(errors)} of {len(found)}{largest}"])
    return None


class Narrowed:
    """The checks of a result that computes in float16 or bfloat16. They raise CannotRunError."""

    def __init__(self, reference: Reference, subject: Subject, formats: list[str]) -> None:
        self._reference, self._subject, self._formats = reference, subject, formats
        self._cpu = Backend(custom_ops=reference.backend.custom_ops)
        self._twins = loosened(reference, subject.formats, self._cpu, allows_other_reals=True)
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
        show(judgement.lines)
        if "float16" in self._formats and (found := self._overflows(self._subject.result, judgement)):
            count = f"; {len(found)} tensors overflow in all" * (len(found) > 1)
            show([f"{found[0]}{count}"])
            cure = self._subject.cure(self._overflows, self._is_right)
            return Conclusion(Verdict.DIFFERENT, f"DIFFERENT on a device: float16 overflows; {cure}")
        return fault_in(judgement, self._judge, self._subject.blame, self._when) or agreement(self._twins, judgement)


def _whole_result(reference: Reference, subject: Subject) -> Conclusion:
    first, narrow = reference.judge(subject.result), sorted(subject.formats & NARROW_FLOATS.keys())
    show(first.lines)
    lacks_kernel = "bfloat16" in narrow and "NOT_IMPLEMENTED" in first.failure
    if not narrow or (first.failure and not lacks_kernel):
        return as_it_is(reference, subject, first)
    try:
        rounded = Narrowed(reference, subject, narrow).conclude()
    except CannotRunError as failure:
        rounded = not_checked(f"the result does not run with each node rounded to {' or '.join(narrow)}: {failure}")
    if lacks_kernel and reference.backend.provider == CPU:
        return Conclusion(rounded.verdict, f"{rounded.text}; bfloat16 was emulated, since the CPU lacks kernels for it")
    if rounded.verdict == Verdict.DIFFERENT:
        return rounded
    real = as_it_is(reference, subject, first)
    return rounded if real.verdict == Verdict.SAME != rounded.verdict else real


def _conversions(reference: Reference, subject: Subject) -> Conclusion | None:
    """The tolerance of quantized weights would hide what float16 does wrong."""
    cpu = Backend(custom_ops=reference.backend.custom_ops)
    for name, stretch in subject.conversions():
        try:
            own = loosened(reference.starting_from(stretch.start), {name}, cpu, allows_other_reals=True)
            judgement = own.judge_apart(Twin(stretch.end, NARROW_FLOATS[name]).model(), f" in {name}")
        except (CannotRunError, RandomModelError) as failure:
            judgement = Judgement(failure=str(failure))
        if judgement.differs:
            show([f"{stretch.label}, on its own:", *judgement.lines])
            return Conclusion(Verdict.DIFFERENT, f"DIFFERENT in {name}: {stretch.blame(lambda _: True)}")
        is_close = judgement.verdicts == {Verdict.SAME} and not judgement.failure
        show([f"{stretch.label}: {'close' if is_close else 'not every output could be compared'}, on its own"])
    return None


def conclude_with_fewer_bits(reference: Reference, subject: Subject) -> Conclusion:
    if fault := _exact_stretches(reference, subject) or _quantized_layers(subject, reference.comparer.tolerance or 0):
        return fault
    reference = loosened(reference, subject.formats, reference.backend)
    conclusion = _whole_result(reference, subject)
    if conclusion.verdict == Verdict.SAME and len(subject.formats) > 1:
        return _conversions(reference, subject) or conclusion
    return conclusion
