#!/usr/bin/env python3
"""Prints docs/sdk-reference.md, which is the comments and declarations of the SDK's headers.

    sdk/tools/reference.py > docs/sdk-reference.md

It refuses a function with no comment. The comment of one that calls the host must also have a "Fails:" paragraph, and
a "Memory:" paragraph if more than handles, numbers and names go in or anything but a number comes out.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"

# The headers in the order of reading. Any other follows under its own name, except these, which declare no interface.
INTERNAL = {"helpers.h", "helpers/stages.h", "transpose_kernels.h"}
TITLES = {
    "plugin.h": "A plugin",
    "run.h": "A run",
    "graph.h": "Reading a model",
    "edit.h": "Changing a model",
    "types.h": "Types and shapes",
    "tensors.h": "Tensors",
    "producers.h": "Producers that pull",
    "parts.h": "Parts for a back end",
    "helpers/walks.h": "Helpers: loops",
    "helpers/attributes.h": "Helpers: attributes",
    "helpers/building.h": "Helpers: building",
    "helpers/erasing.h": "Helpers: erasing",
    "helpers/partitions.h": "Helpers: finding parts",
    "helpers/numbers.h": "Helpers: numbers",
    "helpers/reshapes.h": "Helpers: reshaping",
    "helpers/operators.h": "Helpers: operators by name",
    "helpers/buffers.h": "Helpers: buffers",
    "helpers/shapes.h": "Helpers: shapes",
    "helpers/params.h": "Helpers: parameters",
    "helpers/messages.h": "Helpers: messages",
    "rules.h": "Rules in a plugin",
    "transpose.h": "Transposing a weight",
    "abi.h": "Structures and constants",
}

PREFACE = """# SDK reference

<!-- Generated from the headers: sdk/tools/reference.py > docs/sdk-reference.md -->

Start with the [tutorial](sdk-tutorial.md). The [ABI policy](abi.md) says what will never change.
"""


@dataclass
class Entry:
    """A comment and the code below it."""

    comment: str
    code: str


def entries(text: str) -> Iterator[Entry]:
    """Each comment that starts a line, with what follows it up to a blank line outside any braces."""
    for found in re.finditer(
        r"((?:^//.*\n)*)(^[^/\n].*\n(?:(?:\n*[ }{].*|[a-z].*|#define.*|#if .*(?=\n )|#endif(?=\n[ }]))\n)*)",
        text,
        re.MULTILINE,
    ):
        yield Entry(re.sub(r"^// ?", "", found[1], flags=re.MULTILINE).strip(), found[2].rstrip())


def prose(comment: str) -> str:
    """A comment as Markdown: names as code, indented lines as C, and labelled paragraphs as a list."""
    parts = []
    for part in re.split(r"((?:^    .*\n*)+)", comment, flags=re.MULTILINE):
        if part.startswith("    "):
            parts.append("```c\n" + re.sub(r"^    ", "", part.rstrip(), flags=re.MULTILINE) + "\n```")
        elif part.strip():
            marked = re.sub(r"`[^`]*`|(<\w+/[\w./]+>|\b(?:oh|OH)_\w+(?:\(\))?)", as_code, part.strip())
            marked = re.sub(r"^(Level|Memory|Fails|Needs):", r"- **\1:**", marked, flags=re.MULTILINE)
            parts.append(marked.replace("\n- **", "\n\n- **", 1))
    return "\n\n".join(parts)


def as_code(found: re.Match[str]) -> str:
    """Puts a name in backticks, unless it has them."""
    return f"`{found[1]}`" if found[1] else found[0]


def check_contract(name: str, entry: Entry, signature: str) -> None:
    """Exits unless the function's comment says what the reference promises."""
    wanted = []
    if re.search("pass->api->|request->pull", entry.code):
        result, arguments = signature.split(f"{name}(", 1)
        gives = not re.fullmatch(r"(void|u?int\d+_t) ", result)
        takes = "*" in re.sub(r"(oh_pass|const char) \*", "", arguments)
        wanted = ["Fails:", "Memory:"] if gives or takes else ["Fails:"]
    if not entry.comment:
        sys.exit(f"reference.py: {name} has no comment")
    for label in wanted:
        if f"\n{label}" not in entry.comment:
            sys.exit(f"reference.py: the comment of {name} has no '{label}' paragraph")


def describe(entry: Entry) -> str | None:
    """The Markdown for a function, a macro, a type or a group of constants; None for what users need not see."""
    if function := re.match(r"(?:OH_PRINTF\(\d\) )?static inline ([^{;]*?(\w+)\([^{]*\))\n\{", entry.code):
        signature = " ".join(function[1].split())
        check_contract(function[2], entry, signature)
        return f"### {function[2]}\n\n```c\n{signature};\n```\n\n{prose(entry.comment)}"
    if declared := re.fullmatch(r"\w+ (oh_\w+)\(.*\);", entry.code):
        return f"### {declared[1]}\n\n```c\n{entry.code}\n```\n\n{prose(entry.comment)}"
    if (macro := re.match(r"#define ((\w+)\(.*?\))", entry.code)) and entry.comment:
        return f"### {macro[2]}\n\n```c\n{macro[1]}\n```\n\n{prose(entry.comment)}"
    if entry.comment and re.match(r"typedef (?!struct oh_api )|enum|#define", entry.code):
        return f"{prose(entry.comment)}\n\n```c\n{entry.code}\n```"
    return None


def reference(include: Path) -> str:
    """The whole page."""
    folder = include / "onnxhost"
    others = sorted({str(path.relative_to(folder)) for path in folder.rglob("*.h")} - {*TITLES, *INTERNAL})
    contents, sections = [], []
    for header in [*TITLES, *others]:
        title = TITLES.get(header, header)
        opening, *rest = entries((folder / header).read_text())
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        contents.append(f"| [{title}](#{anchor}) | `{header}` |")
        sections += [f"## {title}", prose(opening.comment), *filter(None, map(describe, rest))]
    return "\n".join([PREFACE, "| Part | Header |", "|---|---|", *contents, "", "\n\n".join(sections)])


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--include", type=Path, default=INCLUDE, help="the folder that holds onnxhost/")
    print(reference(parser.parse_args().include))


if __name__ == "__main__":
    main()
