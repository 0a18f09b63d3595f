"""The table of shape rules agrees with onnx's schemas, as far as both know the opsets."""

import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import onnx
import pytest

from harness import HOST

BUILD = HOST.parent.parent
SCHEMAS_NEWEST = {"": onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
# onnx deprecated this version after the fact; models that use it exist, and run.
STILL_IN_USE = {("GroupNormalization", 18)}


@pytest.fixture(scope="module")
def table():
    if not (BUILD / "CMakeCache.txt").exists():
        pytest.skip("only a build tree has the program that prints the table")
    return json.loads(subprocess.run([BUILD / "tests" / "dump_rules"], capture_output=True, check=True).stdout)


def schema_rows():
    for schema in onnx.defs.get_all_schemas_with_history():
        withdrawn = schema.deprecated and (schema.name, schema.since_version) not in STILL_IN_USE
        arity = [schema.min_input, schema.max_input, schema.min_output, schema.max_output]
        yield schema.domain, schema.name, schema.since_version, None if withdrawn else arity


def arities(rows, domain, newest):
    """The arity of each operator at each opset where it exists."""
    history = defaultdict(dict)
    for row_domain, name, since, arity in sorted(rows, key=lambda row: row[2]):
        if row_domain == domain:
            history[name].update(dict.fromkeys(range(since, newest + 1), arity))
    return {(name, opset): arity for name in history for opset, arity in history[name].items() if arity}


@pytest.mark.parametrize("domain", SCHEMAS_NEWEST)
def test_every_operator_has_its_arity_at_every_opset(table, domain):
    newest = min(table["newest"][domain], SCHEMAS_NEWEST[domain])
    ours, theirs = arities(table["rows"], domain, newest), arities(schema_rows(), domain, newest)
    assert len(theirs) > 50
    assert {key: (ours.get(key), theirs.get(key)) for key in ours | theirs if ours.get(key) != theirs.get(key)} == {}


def test_every_version_of_every_operator_has_been_reviewed():
    lines = Path(__file__).with_name("reviewed_operators.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    reviewed = {(domain, name): int(version) for domain, version, *names in rows for name in names}
    assert [
        (domain, name, since)
        for domain, name, since, _ in schema_rows()
        if since > reviewed.get((domain or "ai.onnx", name), 0)
    ] == []


def test_no_version_has_two_rows(table):
    assert [key for key, count in Counter(tuple(row[:3]) for row in table["rows"]).items() if count > 1] == []


def test_the_newest_opsets_and_element_types_are_known(table):
    for domain, newest in SCHEMAS_NEWEST.items():
        assert table["newest"][domain] >= newest
    names = [name.lower() for name in onnx.TensorProto.DataType.keys()[1:]]
    assert table["elements"][: len(names)] == names
