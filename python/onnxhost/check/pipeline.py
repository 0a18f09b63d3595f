"""A pipeline's run on a model. The host is deterministic, so any stage of it can be had by running it again.

Stage N is the model after the report's first N changes. Each is given the interface of the last.
"""

import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import onnx

from onnxhost._host import Report, call, file_flags
from onnxhost.check.graph import Outline
from onnxhost.check.interface import Edits, Run, edited, follow, tensor_names
from onnxhost.check.loss import NARROW_FLOATS, loss_of_run
from onnxhost.check.options import Options
from onnxhost.check.overflow import Overflow, as_flag, keep_setting, nodes_to_keep
from onnxhost.check.runtime import Model
from onnxhost.check.subject import Cut, Stretch, Subject, Test, as_binary

MOST_CURES = 8


def _notes(edits: Edits, cut: Iterable[str]) -> Iterator[str]:
    for name, value in edits.fixed.items():
        yield f"the original is given '{name}' as the pipeline fixed it" + f": {value.tolist()}" * (value.size <= 8)
    if names := ", ".join(cut):
        yield f"the original is cut as the result is, to begin at {names}"


def _retypes_interface(runs: Sequence[Run]) -> bool:
    """A tensor that is made an input or an output after a conversion has the new type."""
    later = list(itertools.dropwhile(lambda run: run["pass"] != "convert_precision", runs))
    return any(run["pass"] in ("extract", "add_outputs") or not run["params"].get("keep_io", True) for run in later)


class Pipeline(Subject):
    """Raises CannotRunError if the original cannot be cut as the result is."""

    def __init__(self, options: Options, folder: Path) -> None:
        self._options, self._folder = options, folder
        result = folder / "result.onnx"
        self._first_run(result)
        self._whole = Outline(as_binary(options.model, folder / "original.onnx"))
        self._tensors = tensor_names(self._whole.model.graph)
        self._last, self._last_inputs = len(self._runs), Outline(result).inputs
        self._retypes = _retypes_interface(self._runs)

        edits = follow(self._runs, self._tensors)
        formats = set().union(*map(loss_of_run, self._runs))
        super().__init__(self._adapted(self._whole.path, 0), self._adapted(result, self._last), formats)
        if cut := list(self._new_inputs(edits, self._whole)):
            outputs = self._whole.outputs if edits.outputs is None else edits.outputs
            front = edited(self._whole.source, Edits(fixed=edits.fixed, outputs=[*cut, *outputs]), {})
            self.cut = Cut(cut, front, self._uncut)
        self.notes = list(_notes(edits, cut))

    def _call(self, result: Path, flags: Sequence[str], report: Path | None = None) -> Report:
        """The input's data cannot be reused from the temporary folder."""
        kept = [flag for flag in self._options.host_flags if flag != "--external-data=reuse"]
        return call([*kept, *flags, *file_flags(self._options.model, result)], report)

    def _first_run(self, result: Path) -> None:
        report = self._call(result, self._options.first_run_flags, self._options.report)
        for line in report.summary.splitlines():
            if not line.startswith(f"wrote {result}"):
                print(line, file=sys.stderr)
        if self._options.report:
            report = self._call(result, self._options.first_run_flags)
        self._changes = report["changes"]
        self._runs: list[Run] = [report["passes"][change["position"] - 1] for change in self._changes]

    def _new_inputs(self, edits: Edits, model: Outline) -> dict[str, onnx.TypeProto]:
        inputs = {edits.old(name): declared for name, declared in self._last_inputs.items()}
        return {name: inputs[name] for name in inputs if name in edits.inputs and name not in model.inputs}

    def _adapted(self, path: Path, stage: int) -> Model:
        names = follow(self._runs[:stage], self._tensors).names
        model = Model(path, None, names, self._retypes and stage > 0)
        if not any(run["pass"] in ("extract", "set_inputs") for run in self._runs[stage:]):
            return model
        outline = Outline(path) if stage else self._whole
        edits = follow(self._runs[stage:], tensor_names(outline.model.graph))
        return edited(model, edits, self._new_inputs(edits, outline))

    def _write(self, stage: int, name: str, flags: Sequence[str] = ()) -> Path:
        if not stage:
            return self._whole.path
        change, path = self._changes[stage - 1], self._folder / f"{name}.onnx"
        self._call(path, [*flags, f"--stop-after={change['position']}@{change['round']}"])
        return path

    def _stage(self, stage: int, name: str, flags: Sequence[str] = ()) -> Model:
        """It lasts until the next one of that name."""
        if stage in (0, self._last) and not flags:
            return self.result if stage else self.original
        return self._adapted(self._write(stage, name, flags), stage)

    def _uncut(self) -> Model:
        stage = next(number for number, run in enumerate(self._runs) if run["pass"] == "extract")
        return Model(self._write(stage, "uncut"), None, follow(self._runs[:stage], self._tensors).names)

    def _blame(self, stages: Iterable[int], is_wrong: Test) -> str:
        """Goes through the changes in order. Halving could miss the first, since a later pass may hide a difference."""
        for stage in stages:
            if is_wrong(self._stage(stage, "step")):
                run, change = self._runs[stage - 1], self._changes[stage - 1]
                label = f" with id '{run['id']}'" if run.get("id") else ""
                when = f", in round {change['round']}" if run["rounds"] > 1 else ""
                place = f"number {change['position']} of those that ran"
                return f"the first pass at fault is '{run['pass']}'{label}, {place}{when}"
        return "no single pass could be shown to be at fault"

    def blame(self, is_wrong: Test) -> str:
        """What comes before the first loss of bits has been checked by then."""
        first = next((number for number, run in enumerate(self._runs) if loss_of_run(run)), 0)
        return self._blame(range(first + 1, self._last + 1), is_wrong) + self._without_clamped_masks(is_wrong)

    def _without_clamped_masks(self, is_wrong: Test) -> str:
        """Words on a setting that leaves attention masks as they are, if the difference goes with it."""
        for run in self._runs:
            if run["pass"] == "convert_precision" and run["results"]["clamped"]:
                setting = keep_setting(run["id"] or run["pass"], [*run["params"]["keep"], "Softmax"])
                if not is_wrong(self._stage(self._last, "step", [f"--set={setting}"])):
                    cause = "a row that is masked throughout, as padding is, may change with a clamped mask"
                    return f"; {cause}; the difference goes with {as_flag(setting)}"
        return ""

    def exact_stretches(self) -> Iterator[Stretch]:
        for is_lossy, group in itertools.groupby(
            range(self._last), lambda number: bool(loss_of_run(self._runs[number]))
        ):
            if not is_lossy:
                numbers = list(group)
                start, end = numbers[0], numbers[-1] + 1
                label = f"after {self._runs[start - 1]['pass']}" if start else f"before {self._runs[end]['pass']}"
                blame = functools.partial(self._blame, range(start + 1, end + 1))
                yield Stretch(f"the passes {label}", self._stage(start, "start"), self._stage(end, "end"), blame)

    def conversions(self) -> Iterator[tuple[str, Stretch]]:
        for stage, run in enumerate(self._runs, 1):
            for name in loss_of_run(run) & NARROW_FLOATS.keys():
                start, end = self._stage(stage - 1, "start"), self._stage(stage, "end")
                yield name, Stretch(run["pass"], start, end, functools.partial(self._blame, [stage]))

    def quantizations(self) -> Iterator[tuple[Model, Model]]:
        for stage, run in enumerate(self._runs, 1):
            if run["pass"] == "quantize_weights":
                yield self._stage(stage - 1, "start"), self._stage(stage, "end")

    def cure(self, find: Callable[[Model], list[Overflow]], is_right: Test) -> str:
        """Keeping a node gives its neighbours new Casts, so each list is tried, and grows until nothing overflows."""
        stage = max(number for number, run in enumerate(self._runs, 1) if "float16" in loss_of_run(run))
        run = self._runs[stage - 1]
        unconverted, words, flags = self._stage(stage - 1, "start"), list(run["params"]["keep"]), list[str]()
        for _ in range(MOST_CURES):
            found = find(self._stage(stage, "step", flags))
            if not found and flags:
                is_cured = is_right(self._stage(self._last, "step", flags))
                outcome = "this cures it" if is_cured else "with this nothing overflows, but an output still differs"
                return f"{outcome}: {as_flag(flags[0].removeprefix('--set='))}"
            if not (new := [word for word in nodes_to_keep(found, unconverted) if word not in words]):
                break
            words += new
            flags = [f"--set={keep_setting(run['id'] or run['pass'], words)}"]
        advice = "" if run["params"]["keep_io"] else "; if an input or an output overflows, set keep_io=true"
        return f"no list for convert_precision.keep was found that cures it{advice}"
