"""Comes to a verdict on a subject, in as many runs as it needs, and prints each."""

from onnxhost.check import Verdict
from onnxhost.check.backend import QNN, Backend
from onnxhost.check.conclusion import Conclusion, agreement, as_it_is, loosened, not_checked, show
from onnxhost.check.fewer_bits import conclude_with_fewer_bits
from onnxhost.check.graph import Outline
from onnxhost.check.loss import INTEGER_ARITHMETIC, formats_of
from onnxhost.check.reference import Reference
from onnxhost.check.subject import Subject


def _on_plugin(reference: Reference, subject: Subject) -> Conclusion:
    """Once, with the optimisations, since a compiler is slow and takes fewer nodes without them."""
    provider = reference.backend.provider
    show([f"running the result on {provider}"])
    judgement = reference.judge_apart(subject.result, f" on {provider}", optimised=True)
    show(judgement.lines[:1] if judgement.is_idle else judgement.lines)  # the outputs are then the CPU's
    if judgement.failure:
        return not_checked(f"the result agrees on the CPU, but does not run on {provider}: {judgement.failure}")
    if judgement.differs and not judgement.is_idle:
        return Conclusion(Verdict.DIFFERENT, f"DIFFERENT on {provider}, though the result agrees on the CPU")
    return agreement(reference, judgement)


def conclude(reference: Reference, subject: Subject, backend: Backend) -> Conclusion:
    """`backend` is the one that the user chose, and the reference's is the one that it trusts."""
    if subject.formats:
        conclusion = conclude_with_fewer_bits(reference, subject)
    else:
        first = reference.judge(subject.result)
        show(first.lines)
        conclusion = as_it_is(reference, subject, first)
    if backend.is_plugin and conclusion.verdict == Verdict.SAME:
        # Qualcomm's NPU computes floats in float16, and rounds otherwise where the model quantizes.
        own = (
            {"float16", *formats_of(Outline(subject.result)) & {INTEGER_ARITHMETIC}}
            if backend.provider == QNN
            else set()
        )
        return _on_plugin(loosened(reference, subject.formats | own, backend), subject)
    return conclusion
