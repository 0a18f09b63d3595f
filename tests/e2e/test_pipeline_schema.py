"""The JSON Schema for pipeline files gives the host's verdict."""

import json

import pytest

from harness import PIPELINES

jsonschema = pytest.importorskip("jsonschema")

SAMPLES = [
    {"passes": "cleanup", "plugins": "cleanup", "order": "auto"},
    {"passes": [{"pass": "cleanup", "id": "a", "description": "", "params": {}}, {"include": "common"}]},
    {"passes": [{"pass": "cleanup", "id": "12"}]},
    {"passes": [{"pass": "cleanup", "include": "common"}]},
    {"passes": [{"params": {}}]},
    {"passes": [], "order": "any"},
    {"passes": [], "version": 2},
    {"passes": [], "output": ""},
    {"passes": [1]},
    {"passes": [{"repeat": ["cleanup", {"repeat": "cleanup", "max": 2.0}], "description": ""}]},
    {"passes": [{"repeat": [], "max": 0}]},
    {"passes": [{"repeat": [], "max": 65536}]},
    {"passes": [{"repeat": [], "id": "a"}]},
    {"passes": [{"repeat": 2}]},
    {},
]


def test_the_schema_and_the_host_agree(host):
    schema = json.loads((PIPELINES / "schema/pipeline.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    for folder in ("parts", "rules"):
        (host.folder / folder).symlink_to(PIPELINES / folder)
    for sample in SAMPLES + [json.loads(path.read_text()) for path in PIPELINES.glob("*.json")]:
        (host.folder / "sample.json").write_text(json.dumps(sample))
        includes = [entry for entry in sample.get("passes", []) if isinstance(entry, dict) and "include" in entry]
        for entry in includes:
            if not (host.folder / entry["include"]).exists():
                (host.folder / entry["include"]).write_text('{"passes": []}')
        accepted = host.call("--pipeline", "sample.json", "--dry-run").code == 0
        assert jsonschema.Draft202012Validator(schema).is_valid(sample) == accepted, sample
