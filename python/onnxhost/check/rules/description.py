"""Rules as the host describes them. plugins/rewrite/describe.c has the form of a term."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from onnxhost._host import call, file_flags

Term: TypeAlias = dict[str, Any]

TENSOR_KINDS = ("any", "floating", "integer", "const", "computed")
NO_NODES = '<ir_version: 8, opset_import: ["": 17]> g (float x) => (float x) {}'


def walk(terms: Iterable[Term]) -> Iterator[Term]:
    """These terms and all within them."""
    for term in terms:
        yield term
        for key in ("inputs", "operands", "list", "choice"):
            yield from walk(term.get(key, ()))
        yield from walk(term.get("attributes", {}).values())


def number_of(term: Term) -> int | float:
    text: str = term["number"]
    return int(text) if text.lstrip("-").isdigit() else float(text)


def alternatives(term: Term) -> list[Term]:
    return [leaf for side in term["choice"] for leaf in alternatives(side)] if "choice" in term else [term]


@dataclass
class Rule:
    name: str
    file: str
    span: list[int]
    parameters: dict[str, str]  # the kind of each
    left: dict[str, Term]
    where: list[Term]
    right: dict[str, Term]

    @cached_property
    def terms(self) -> list[Term]:
        return list(walk([*self.left.values(), *self.where, *self.right.values()]))

    @cached_property
    def numbers(self) -> list[int | float]:
        return sorted({number_of(term) for term in self.terms if "number" in term})

    @cached_property
    def texts(self) -> list[str]:
        return sorted({term["text"] for term in self.terms if term.get("text")})

    @cached_property
    def domains(self) -> list[str]:
        """Those of the left side, but for the default one."""
        return sorted({term["domain"] for term in walk(self.left.values()) if term.get("domain")})


def rewrite_flags(file: str) -> list[str]:
    return ["--passes=rewrite", f"--set=rewrite.rules={json.dumps([file])}"]


def read_rules(file: str, folder: Path) -> list[Rule]:
    """`file` may be an installed name. Raises HostError if it is bad."""
    model = folder / "nothing.onnxtxt"
    model.write_text(NO_NODES)
    report = call([*rewrite_flags(file), "--set=rewrite.describe=true", *file_flags(model, folder / "nothing.onnx")])
    return [Rule(**described) for described in report["passes"][0]["results"]["rules"]]
