#!/usr/bin/env python3
"""Runs tests that are text files: a model in ONNX's text syntax, with directives in its comments.

    # RUN: --passes cleanup
    # CHECK: y = Relu (x)
    # CHECK-NOT: Identity
    <ir_version: 8, opset_import: ["": 17]>
    g (float[2] x) => (float[2] y) { t = Identity (x)  y = Relu (t) }

Each RUN starts a case. The directives after it are that case's, and those before the first RUN are every case's.
Besides what they ask for, the result must pass onnx's full check, give the model's outputs in onnxruntime, and not be
changed by a second run. A tensor written with no elements, `float[4,3] w = {}`, gets seeded random ones.

    RUN: FLAGS            onnxhost's flags, quoted as in a shell. A path is relative to the file.
    REPLACE: OLD => NEW   varies the model's text
    CHECK: PATTERN        is in the printed result, after what the CHECK before it matched
    CHECK-NOT: PATTERN    is nowhere in the printed result, apart from what the CHECKs matched
    OPS: Relu Add         the operators of all nodes, in the printed order
    UNCHANGED             no pass edits the model
    SAYS: PATTERN         is among the messages and remarks
    SAYS-NOT: PATTERN     is not, apart from what the SAYS matched
    RESULT: KEY = JSON    a result in the report, from the last pass that gives it
    EXIT: CODE            the run fails with this code and writes no model
    FEED: n=0 c=true x=2x3   one trial in onnxruntime: a dimension's size, an input's value in JSON, or its shape
    TOLERANCE: 1e-2       the error allowed in an output, relative to its largest element
    SKIP: validity, outputs, rerun (REASON)   leaves out some of the three checks

A pattern is plain text in which a space stands for any white space. `{{...}}` holds a regular expression. `[[a]]`
matches a name, and the same one wherever it occurs again in the case.
"""

# CMake installs this file alone as onnxhost-test, so it imports nothing else of the project.
import argparse
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

try:
    import numpy as np
    import onnx
    import onnx.parser
    import onnxruntime
    from numpy.typing import NDArray
except ModuleNotFoundError as missing:
    print(f"onnxhost-test: error: {missing.name} is missing: install onnx and onnxruntime", file=sys.stderr)
    sys.exit(2)

ASSERTIONS = {"CHECK", "CHECK-NOT", "OPS", "UNCHANGED", "SAYS", "SAYS-NOT", "RESULT", "EXIT"}
DIRECTIVES = {"RUN", "REPLACE", "FEED", "TOLERANCE", "SKIP", *ASSERTIONS}
NEED_A_RESULT = {"CHECK", "CHECK-NOT", "OPS", "UNCHANGED", "RESULT"}
FORMS = {
    "REPLACE": r"(.+?) =>\s*(.*)",
    "UNCHANGED": r"",
    "RESULT": r"(\S+) = (.+)",
    "EXIT": r"[1-9]\d*",
    "TOLERANCE": r"\d+(\.\d+)?(e-?\d+)?",
    "SKIP": r"((?:(?:validity|outputs|rerun),? )+)\(.*\w.*\)",
}
NAME = r'(?:"(?:[^"\\]|\\.)*"|\w+)'
DEFAULT_SIZE = 3


class TextTestError(AssertionError):
    """A test is malformed, or has failed."""


@dataclass(frozen=True)
class Directive:
    place: str
    name: str
    text: str

    def error(self, message: str) -> TextTestError:
        return TextTestError(f"{self.place}: {self.name}: {self.text}\n{message}")

    def parts(self) -> tuple[str, ...]:
        """The groups of the directive's form."""
        form = FORMS.get(self.name, r".+")
        match = re.fullmatch(form, self.text)
        if not match:
            raise self.error(f"this does not have the form /{form}/")
        return match.groups()


@dataclass(frozen=True)
class Tools:
    """What runs the cases. Its paths are absolute, as the host works in each file's folder."""

    host: Path
    plugin_folders: Sequence[Path] = ()
    custom_ops: Sequence[Path] = ()


@dataclass(frozen=True)
class Case:
    """One RUN of a file, with all the directives that apply to it."""

    path: Path
    text: str
    run: Directive
    directives: list[Directive]

    def each(self, name: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.name == name]

    def skips(self, check: str) -> bool:
        return any(check in directive.parts()[0] for directive in self.each("SKIP"))


# Reading a file


def read_directives(path: Path, text: str) -> Iterator[Directive]:
    for number, line in enumerate(text.split("\n"), 1):
        match = re.search(r"#\s*([A-Za-z][\w-]+)\s*(:?)\s*(.*)", line.rstrip())
        if not match:
            continue
        word, colon, rest = match.groups()
        if not (word in DIRECTIVES or (colon and (word.isupper() or word.upper() in DIRECTIVES))):
            continue
        directive = Directive(f"{path}:{number}", word, rest)
        if word not in DIRECTIVES:
            raise directive.error(f"there is no such directive; there are: {', '.join(sorted(DIRECTIVES))}")
        if line[: match.start()].strip() or (rest and not colon):
            raise directive.error(f"a directive is a line of its own, which starts with '# {word}:'")
        directive.parts()
        yield directive


def read_cases(path: Path) -> list[Case]:
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise TextTestError(f"{path}: cannot be read as text: {error}") from None
    text = re.sub(r"\r\n?", "\n", text)
    shared: list[Directive] = []
    cases: list[Case] = []
    for directive in read_directives(path, text):
        if directive.name == "RUN":
            cases.append(Case(path, text, directive, list(shared)))
        else:
            (cases[-1].directives if cases else shared).append(directive)
    if not cases:
        raise TextTestError(f"{path}: there is no '# RUN:' line")
    for case in cases:
        names = {directive.name for directive in case.directives}
        if not names & ASSERTIONS:
            raise case.run.error(f"nothing is checked; add one of: {', '.join(sorted(ASSERTIONS))}")
        if "EXIT" in names and (names & NEED_A_RESULT or "SAYS" not in names):
            raise case.run.error("a run that fails needs a SAYS, and has no result to check")
    return cases


def random_array(generator: np.random.Generator, element_type: int, shape: list[int], highest: int) -> NDArray[Any]:
    """Real numbers are between -1 and 1, and whole ones from 0 to `highest`."""
    dtype = onnx.helper.tensor_dtype_to_np_dtype(element_type)
    whole = "int" in dtype.name or dtype.kind in "bO"
    numbers = np.asarray(generator.integers(0, highest + 1, shape) if whole else generator.uniform(-1, 1, shape))
    return (numbers.astype(str) if dtype.kind == "O" else numbers).astype(dtype)


def model_text(case: Case) -> str:
    """The file with its replacements made and its weights filled in. Each line keeps its number."""
    generator = np.random.default_rng(0)

    def fill(match: re.Match[str]) -> str:
        element_type = onnx.TensorProto.DataType.Value(match[1].upper())
        count = math.prod(int(size) for size in re.findall(r"\d+", match[2] or ""))
        array = random_array(generator, element_type, [count], 1 if match[1] == "bool" else 7)
        if array.dtype.kind == "b" or ("float" in match[1] and array.itemsize < 4):
            array = array.view(f"u{array.itemsize}")  # the syntax gives narrow floats by their bits
        return f"{match[0][:-1]}{', '.join(map(str, array))}}}"

    text = re.sub(r"(?m)^[ \t]*#.*", "", case.text)
    for directive in case.each("REPLACE"):
        old, new = directive.parts()
        if old not in text:
            raise directive.error("the model has no such text")
        text = text.replace(old, new)
    types = r"float|double|b?float16|u?int(?:8|16|32|64)|bool"
    return re.sub(rf"\b({types})(\[[\d, ]+\])? *(?:{NAME} *= *)?\{{\}}", fill, text)


# Matching text


def search(directive: Directive, text: str, start: int, names: dict[str, str]) -> re.Match[str] | None:
    """Finds the directive's pattern. One that must be there does not start or end in the middle of a word."""
    expression, new = "", set()
    for part in re.split(r"(\{\{.+?\}\}(?!\})|\[\[\w+\]\]|\s+)", directive.text):
        name = part[2:-2]
        if part.startswith("{{"):
            expression += f"(?:{name})"
        elif not re.fullmatch(r"\[\[\w+\]\]", part):
            expression += r"\s+" if part.isspace() else re.escape(part)
        elif name in names:
            expression += re.escape(names[name])
        else:
            expression += f"(?P={name})" if name in new else f"(?P<{name}>{NAME})"
            new.add(name)
    edge = "" if directive.name.endswith("-NOT") else r"(?:(?<!\w)|(?!\w))"
    return re.compile(edge + expression + edge).search(text, start)


def check_text(wanted: list[Directive], unwanted: list[Directive], text: str, *, ordered: bool) -> None:
    names: dict[str, str] = {}
    rest, start = text, 0
    for directive in wanted:
        match = search(directive, text, start, names)
        if not match:
            line = text.count("\n", 0, start) + 1
            raise directive.error(f"not found from line {line} of:\n{text}")
        names |= match.groupdict()
        rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
        start = match.end() if ordered else 0
    for directive in unwanted:
        if match := search(directive, rest, 0, names):
            line = text.count("\n", 0, match.start()) + 1
            raise directive.error(f"found on line {line} of:\n{text}")


def operators(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    for node in nodes:
        yield node.op_type
        for attribute in node.attribute:
            for graph in [attribute.g, *attribute.graphs]:
                yield from operators(graph.node)


# Comparing outputs


def make_feeds(trial: Directive | None, before: onnx.ModelProto, after: onnx.ModelProto) -> dict[str, Any]:
    """A value for each input that needs one. The result's shapes win, since a pass may have fixed them."""
    given = dict(item.rsplit("=", 1) for item in shlex.split(trial.text)) if trial else {}
    inputs = {value.name: value.type.tensor_type for model in (before, after) for value in model.graph.input}
    dimensions = {dim.dim_param for tensor in inputs.values() for dim in tensor.shape.dim}
    if trial and (unknown := given.keys() - inputs.keys() - dimensions):
        raise trial.error(f"the model has no input or dimension called {', '.join(sorted(unknown))}")
    optional = {tensor.name for tensor in before.graph.initializer} - given.keys()
    generator = np.random.default_rng(1)
    feeds = {}
    for name, tensor in inputs.items():
        if name in optional:
            continue
        if name not in given:
            shape = [
                dim.dim_value if dim.HasField("dim_value") else int(given.get(dim.dim_param, DEFAULT_SIZE))
                for dim in tensor.shape.dim
            ]
            feeds[name] = random_array(generator, tensor.elem_type, shape, 1)
        elif re.fullmatch(r"\d+(x\d+)+", given[name]):
            feeds[name] = random_array(generator, tensor.elem_type, list(map(int, given[name].split("x"))), 1)
        else:
            feeds[name] = np.array(json.loads(given[name]), onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return feeds


def evaluate(model: onnx.ModelProto, feeds: dict[str, Any], tools: Tools, folder: Path) -> dict[str, Any]:
    """Opens the model in `folder`, where a custom operator finds the side files."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    for library in tools.custom_ops:
        options.register_custom_ops_library(str(library))
    origin = Path.cwd()
    os.chdir(folder)
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    finally:
        os.chdir(origin)
    results = session.run(None, {value.name: feeds[value.name] for value in model.graph.input if value.name in feeds})
    return dict(zip([output.name for output in session.get_outputs()], results, strict=True))


def assert_close(actual: object, expected: object, tolerance: float | None, name: str) -> None:
    if isinstance(expected, list) and isinstance(actual, list):
        for item, expected_item in zip(actual, expected, strict=True):
            assert_close(item, expected_item, tolerance, name)
    elif isinstance(expected, np.ndarray) and expected.dtype.kind == "f":
        if tolerance is None:
            tolerance = 4e-3 if expected.dtype == np.float16 else 1e-5
        largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        np.testing.assert_allclose(
            np.asarray(actual), expected, rtol=0, atol=tolerance * largest, err_msg=name, strict=True
        )
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=name, strict=True)


def check_outputs(case: Case, tools: Tools, text: str, after: onnx.ModelProto, folder: Path) -> None:
    tolerance = float(case.each("TOLERANCE")[-1].text) if case.each("TOLERANCE") else None
    trials: list[Directive | None] = [*case.each("FEED")] or [None]
    for trial in trials:
        problem = "the model as written does not run in onnxruntime"
        try:
            before = onnx.parser.parse_model(text)
            feeds = make_feeds(trial, before, after)
            expected = evaluate(before, feeds, tools, case.path.parent)
            problem = "the result does not run in onnxruntime"
            actual = evaluate(after, feeds, tools, folder)
            problem = "the outputs differ"
            if not expected.keys() & actual.keys():
                raise ValueError("no output has kept its name")
            for name in expected.keys() & actual.keys():
                assert_close(actual[name], expected[name], tolerance, name)
        except TextTestError:
            raise
        except Exception as error:  # onnxruntime's errors share no base class
            raise (trial or case.run).error(f"{problem}: {error}") from None


# Running a case


def call(case: Case, tools: Tools, model: Path, *flags: str | Path, code: int = 0) -> tuple[str, str]:
    """Returns standard output and standard error."""
    folders = [f"--plugin-dir={folder}" for folder in tools.plugin_folders]
    try:
        command = [tools.host, *shlex.split(case.run.text), *folders, "--input", model, *flags]
        done = subprocess.run(command, cwd=case.path.parent, capture_output=True, timeout=120, check=False)
    except (ValueError, OSError, subprocess.TimeoutExpired) as error:
        raise case.run.error(f"the host cannot be run: {error}") from None
    printed, messages = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    if done.returncode != code or re.search(r"\w+Sanitizer|: runtime error: ", messages):
        raise case.run.error(f"on {model.name}, exit code {done.returncode}, expected {code}:\n{messages}")
    return printed, messages


def transform(case: Case, tools: Tools, model: Path, result: Path, code: int = 0) -> tuple[str, list[dict[str, Any]]]:
    """Returns the messages, and the report's entry for each pass."""
    report = result.with_suffix(".json")
    _, messages = call(case, tools, model, "--output", result, "--report", report, "--remarks", code=code)
    return messages, [] if code else json.loads(report.read_text(encoding="utf-8"))["passes"]


def editors(passes: list[dict[str, Any]]) -> str:
    return ", ".join(entry["pass"] for entry in passes if entry["changed"])


def check_result(case: Case, printed: str, after: onnx.ModelProto, passes: list[dict[str, Any]]) -> None:
    check_text(case.each("CHECK"), case.each("CHECK-NOT"), printed, ordered=True)
    found = [name for graph in (after.graph, *after.functions) for name in operators(graph.node)]
    for directive in case.each("OPS"):
        if directive.text.split() != found:
            raise directive.error(f"the operators are: {' '.join(found)}\n{printed}")
    for directive in case.each("UNCHANGED"):
        if editors(passes):
            raise directive.error(f"the model was edited by {editors(passes)}:\n{printed}")
    results = {key: value for entry in passes for key, value in entry["results"].items()}
    for directive in case.each("RESULT"):
        key, value = directive.parts()
        if key not in results or results[key] != json.loads(value):
            raise directive.error(f"the results are: {json.dumps(results)}")


def check_validity(case: Case, after: onnx.ModelProto, printed: str) -> None:
    try:
        onnx.checker.check_model(after, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise case.run.error(f"the result is not valid: {error}\n{printed}") from None


def check_rerun(case: Case, tools: Tools, result: Path) -> None:
    again = result.parent / "again" / result.name
    again.parent.mkdir()
    messages, passes = transform(case, tools, result, again)
    if editors(passes) or again.read_bytes() != result.read_bytes():
        raise case.run.error(f"a second run changes the result:\n{messages}")


def run_case(case: Case, tools: Tools) -> None:
    """Raises TextTestError unless the case passes."""
    text = model_text(case)
    code = int(case.each("EXIT")[-1].text) if case.each("EXIT") else 0
    with tempfile.TemporaryDirectory() as folder:
        model, result = Path(folder, "model.onnxtxt"), Path(folder, "result.onnx")
        model.write_text(text, encoding="utf-8")
        messages, passes = transform(case, tools, model, result, code)
        check_text(case.each("SAYS"), case.each("SAYS-NOT"), messages.replace(folder, "."), ordered=False)
        if code:
            if result.exists():
                raise case.run.error("the run failed, but wrote a model")
            return
        printed, _ = call(case, tools, model, "--print")
        after = onnx.load(result)
        check_result(case, printed, after, passes)
        if not case.skips("validity"):
            check_validity(case, after, printed)
        if not case.skips("outputs"):
            check_outputs(case, tools, text, after, Path(folder))
        if not case.skips("rerun"):
            check_rerun(case, tools, result)


# The command


def existing(word: str) -> Path:
    if not Path(word).exists():
        raise argparse.ArgumentTypeError(f"{word}: there is no such file or folder")
    return Path(word)


def operator_library(word: str) -> Path:
    path = existing(word).resolve()
    try:
        onnxruntime.SessionOptions().register_custom_ops_library(str(path))
    except Exception as error:  # onnxruntime's errors share no base class
        raise argparse.ArgumentTypeError(f"{word}: not a library of operators for onnxruntime: {error}") from None
    return path


def find_host() -> str | None:
    beside = str(Path(sys.argv[0]).resolve().parent)
    return os.environ.get("ONNXHOST") or shutil.which("onnxhost", path=beside) or shutil.which("onnxhost")


def run_file(path: Path, tools: Tools) -> Iterator[TextTestError | None]:
    """How each case failed, or None if it passed. A malformed file is one failure."""
    try:
        cases = read_cases(path)
    except TextTestError as error:
        yield error
        return
    for case in cases:
        try:
            run_case(case, tools)
        except TextTestError as error:
            yield error
        else:
            yield None


def main() -> int:
    parser = argparse.ArgumentParser("onnxhost-test", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("paths", metavar="PATH", type=existing, nargs="+", help="a test, or a folder to search for *.onnxtxt")
    add("--plugin-dir", metavar="DIR", type=existing, action="append", default=[], help="is given to every RUN")
    add("--custom-ops", metavar="LIB.so", type=operator_library, action="append", default=[], help="for onnxruntime")
    add("--host", type=existing, default=find_host(), help="the binary; else $ONNXHOST, else the installed one")
    options = parser.parse_args()
    if not options.host:
        parser.error("onnxhost is not installed: name it with --host")
    files = [file for path in options.paths for file in (sorted(path.rglob("*.onnxtxt")) if path.is_dir() else [path])]
    if not files:
        parser.error("there is no .onnxtxt file to run")
    tools = Tools(options.host.resolve(), [folder.resolve() for folder in options.plugin_dir], options.custom_ops)
    passed = failed = 0
    for failure in (failure for file in files for failure in run_file(file, tools)):
        if failure:
            lines = (
                "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in str(failure).split("\n")
            )
            print("FAILED", "\n".join(lines), flush=True)
        passed, failed = passed + (not failure), failed + bool(failure)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
