"""Turns judgements of a result into a verdict with its last line, and prints the lines before that."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from onnxhost.check import Verdict, plain
from onnxhost.check.backend import Backend
from onnxhost.check.loss import LossComparer
from onnxhost.check.reference import Judgement, Reference
from onnxhost.check.runtime import Model
from onnxhost.check.subject import Subject, Test

OPTIMISED = " with onnxruntime's optimisations"
Judge: TypeAlias = Callable[[Model], Judgement]


class Conclusion(NamedTuple):
    verdict: Verdict
    text: str


def not_checked(reason: str) -> Conclusion:
    return Conclusion(Verdict.NOT_CHECKED, f"not checked: {reason}")


def show(lines: list[str]) -> None:
    print(*map(plain, lines), sep="\n", end="\n" if lines else "", flush=True)


def fault_in(judgement: Judgement, judge: Judge, blame: Callable[[Test], str], when: str = "") -> Conclusion | None:
    """`judge` gave the judgement."""
    if judgement.differs:
        return Conclusion(Verdict.DIFFERENT, f"DIFFERENT{when}: {blame(lambda step: judge(step).differs)}")
    if judgement.failure:
        culprit = blame(lambda step: bool(judge(step).failure))
        return not_checked(f"the result does not run{when}; {culprit}: {judgement.failure}")
    return None


def agreement(reference: Reference, judgement: Judgement) -> Conclusion:
    """For a judgement with no fault. An output that is blank on both sides shows nothing, and is not counted."""
    blank, count, provider = reference.blank_outputs, len(reference.outputs[0]), reference.backend.provider
    if judgement.is_idle:
        return not_checked(f"{provider} ran no node of the result, so this shows nothing about it")
    if judgement.verdicts - {Verdict.SAME}:
        other_way = ", or a --tolerance that suits your task" * judgement.is_sensitive
        return not_checked(f"not every output could be compared; try real inputs with --inputs{other_way}")
    if len(blank) == count:
        return not_checked("every output is empty or zero; try real inputs with --inputs")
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
        show([f"neither the model nor the result runs{OPTIMISED}"])
        return None
    show(judgement.lines if judgement.verdicts - first.verdicts else [])
    return fault_in(judgement, judge, subject.blame, OPTIMISED)


def as_it_is(reference: Reference, subject: Subject, first: Judgement) -> Conclusion:
    fault = fault_in(first, reference.judge, subject.blame) or _optimised(reference, subject, first)
    return fault or agreement(reference, first)


def loosened(reference: Reference, formats: set[str], backend: Backend, allows_other_reals: bool = False) -> Reference:
    old = reference.comparer
    loose = LossComparer(old.tolerance, allows_other_reals or old.allows_other_reals, frozenset(formats))
    return reference.with_rules(loose if formats else old, backend)
