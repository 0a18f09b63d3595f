#!/usr/bin/env python3
"""Records the binary interface, and checks the headers against the record.

A manifest lists all that <onnxhost/abi.h> shows at one OH_ABI_LEVEL: each constant, type, offset and signature, as the
C compiler sees it on a 64-bit machine. The headers pass if every level still shows exactly its manifest, and each level
only adds to the one before. The newest level is *open* while it has no manifest: it too may only add to the one
before, but what it adds may still change.

    abi.py check            compare the headers with sdk/abi/
    abi.py freeze VERSION   record the newest level, and copy the headers to tests/abi/VERSION/include
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The structures that may get fields at their end: each carries its size, or is made by the host alone.
GROWING = {
    "oh_api",
    "oh_operator_info",
    "oh_order_info",
    "oh_param_info",
    "oh_pass",
    "oh_pass_info",
    "oh_plugin",
    "oh_producer_info",
    "oh_request",
    "oh_setting",
}


class AbiError(Exception):
    """The headers break the promise, or hold something that a manifest cannot record."""


def compile_c(include: Path, level: int, source: str, *flags: str) -> str:
    """Runs the C compiler on `source` and returns what it prints."""
    compiler = shlex.split(os.environ.get("CC", "cc"))
    chosen = [f"-DOH_ABI_LEVEL={level}"] if level > 1 else []  # level 1 must be the default
    command = [*compiler, "-I", str(include), *chosen, *flags, "-x", "c", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if result.returncode:
        raise AbiError(f"level {level} does not compile:\n{result.stderr}")
    return result.stdout


def visible_text(include: Path, level: int) -> str:
    """abi.h as preprocessed at a level, with its macros and without the system's headers."""
    lines = []
    ours = False
    for line in compile_c(include, level, "#include <onnxhost/abi.h>\n", "-E", "-dD").splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            ours = "onnxhost/" in marker[1]
        elif ours:
            lines.append(line)
    return "\n".join(lines)


def print_line(text: str, *numbers: str) -> str:
    """A C statement that prints `text` with each {} replaced by one of the numbers."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("{}", "%lld")
    return f'printf("{escaped}\\n"' + "".join(f", (long long)({number})" for number in numbers) + ");"


def probe_structure(name: str, body: str) -> Iterator[str]:
    """Statements that print a structure's fields, and then its size and the padding at its end."""
    end = "0"
    for declaration in filter(None, map(str.strip, body.split(";"))):
        field = re.fullmatch(r"[^(]*\(\*(\w+)\)\(.*\)", declaration) or re.fullmatch(
            r"[\w *]*?(\w+)(\[\d+\])?", declaration
        )
        if not field:
            raise AbiError(f"{name}: declare one plain field at a time, not '{declaration}'")
        offset, size = f"offsetof({name}, {field[1]})", f"sizeof((({name} *)0)->{field[1]})"
        yield print_line(f"field {name} {{}}+{{}} {declaration}", offset, size)
        end = f"{offset} + {size}"
    yield print_line(f"size {name} {{}} padding {{}}", f"sizeof({name})", f"sizeof({name}) - ({end})")


def probe(text: str) -> Iterator[str]:
    """Statements that print the manifest of preprocessed text. What is not understood is an error, not left out."""
    for name, value in re.findall(r"^#define (OH_\w+)(.*)$", text, re.MULTILINE):
        if not name.endswith("_ABI_LEVEL"):
            yield print_line(f"macro {name} {value.strip()}")
    rest = " ".join(re.sub(r"^#define .*$", "", text, flags=re.MULTILINE).split())
    while rest:
        if found := re.match(r"typedef struct (\w+) \{([^{}]*)\} \1;", rest):
            yield from probe_structure(found[1], found[2])
        elif found := re.match(r"enum \{([^{}]*)\};", rest):
            for name in (item.split("=")[0].strip() for item in found[1].split(",") if item.strip()):
                yield print_line(f"constant {name} {{}}", name)
        elif found := re.match(r"(typedef [\w *]+);", rest):
            yield print_line(found[1])
        else:
            raise AbiError(f"a manifest cannot record '{rest[:60]}'")
        rest = rest[found.end() :].lstrip()


def manifest(include: Path, level: int) -> list[str]:
    """The lines of one level's manifest."""
    statements = "\n".join(probe(visible_text(include, level)))
    source = f"#include <onnxhost/abi.h>\n#include <stdio.h>\nint main(void) {{\n{statements}\n}}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "probe"
        compile_c(include, level, source, "-o", str(program))
        return subprocess.run([program], capture_output=True, text=True, check=True).stdout.splitlines()


def newest_level(include: Path) -> int:
    """OH_NEWEST_ABI_LEVEL."""
    return int(re.findall(r"#define OH_NEWEST_ABI_LEVEL (\d+)", (include / "onnxhost/abi.h").read_text())[0])


def check_growth(older: list[str], newer: list[str], level: int) -> None:
    """Fails unless a level keeps all of the one before it, and adds only where an older binary cannot notice."""
    sizes = {line.split()[1]: int(line.split()[2]) for line in older if line.startswith("size ")}
    for line in older:
        if line not in newer and not line.startswith("size "):
            raise AbiError(f"level {level} changes or removes: {line}")
    for line in newer:
        kind, name, *details = line.split()
        if kind == "size" and name in GROWING and details[-1] != "0":
            raise AbiError(f"{name} ends in padding at level {level}, where a later field would not change its size")
        if kind in ("field", "size") and name in sizes and line not in older:
            if name not in GROWING:
                raise AbiError(f"level {level} changes {name}, which cannot grow: {line}")
            if kind == "field" and int(details[0].split("+")[0]) < sizes[name]:
                raise AbiError(f"level {level} puts a field inside {name}, not at its end: {line}")


def check(include: Path, records: Path) -> None:
    """Fails on any difference from the manifests but an addition at a new level."""
    newest = newest_level(include)
    if (records / f"level-{newest + 1}.txt").exists():
        raise AbiError(f"level {newest + 1} was released and cannot be withdrawn")
    older: list[str] = []
    for level in range(1, newest + 1):
        current = manifest(include, level)
        check_growth(older, current, level)
        record = records / f"level-{level}.txt"
        if not record.exists():
            if level == 1 or level < newest:
                raise AbiError(f"level {level} is not recorded, and only the newest may be open")
            print(f"level {level} is open: 'sdk/tools/abi.py freeze VERSION' records it for a release")
            return
        recorded = record.read_text().splitlines()
        if changes := list(difflib.unified_diff(recorded, current, record.name, "abi.h", lineterm="", n=0)):
            raise AbiError(f"level {level} has changed; additions belong to a new level\n" + "\n".join(changes))
        older = current


def freeze(root: Path, version: str, *, again: bool) -> None:
    """Records the newest level, and keeps plugin.h and all that it includes for the tests to build old plugins from."""
    include = root / "sdk/include"
    level = newest_level(include)
    record = root / f"sdk/abi/level-{level}.txt"
    copy = root / "tests/abi" / version / "include"
    if not again and (record.exists() or copy.exists()):
        raise AbiError(f"level {level} or version {version} is frozen; only before its release may --again replace it")
    lines = manifest(include, level)
    check_growth(manifest(include, level - 1) if level > 1 else [], lines, level)
    record.parent.mkdir(exist_ok=True)
    record.write_text("\n".join(lines) + "\n")
    shutil.rmtree(copy, ignore_errors=True)
    for header in compile_c(include, level, "#include <onnxhost/plugin.h>\n", "-MM").replace("\\ ", "\0").split():
        if header.endswith(".h"):
            source = Path(header.replace("\0", " ")).resolve()
            target = copy / source.relative_to(include.resolve())
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--root", type=Path, default=ROOT, help="the source tree")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("check")
    freezing = commands.add_parser("freeze")
    freezing.add_argument("version")
    freezing.add_argument("--again", action="store_true", help="replace what is frozen but not yet released")
    arguments = parser.parse_args()
    try:
        if arguments.command == "freeze":
            freeze(arguments.root, arguments.version, again=arguments.again)
        check(arguments.root / "sdk/include", arguments.root / "sdk/abi")
    except AbiError as error:
        print(f"abi.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
