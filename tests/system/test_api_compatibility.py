"""The API may grow, and may not take back what a release offered. `release.py` says how to record a release."""

import json
from copy import deepcopy

import pytest

from tests.system import openapi_outline
from tests.system.openapi_outline import breaking_changes
from tests.system.release import released

GONE = object()
RECALL, KEYS = "paths /api/v1/recall post", "paths /api/v1/keys get"
ASKED, SHOWN = "components schemas RecallInput", "components schemas MemoryOutput"
TEXT = {"type": "string"}


@pytest.fixture(scope="module")
def schema():
    return openapi_outline.schema()


def changes_after(schema, edits):
    """Each edit is the keys that lead to a value, and its replacement."""
    doctored = deepcopy(schema)
    for path, value in edits.items():
        *parents, last = path.split()
        place = doctored
        for key in parents:
            place = place[key]
        if value is GONE:
            del place[last]
        else:
            place[last] = value(place[last]) if callable(value) else value
    return breaking_changes(openapi_outline.of(schema), openapi_outline.of(doctored))


def adding(item):
    return lambda items: [*items, item]


@pytest.mark.parametrize("record", released("openapi"), ids=lambda path: path.stem)
def test_nothing_that_a_release_offered_is_lost(schema, record):
    assert breaking_changes(json.loads(record.read_text()), openapi_outline.of(schema)) == []


@pytest.mark.parametrize(
    ("edits", "complaint"),
    [
        ({"paths /api/v1/recall": GONE}, "POST /api/v1/recall is gone"),
        ({KEYS: GONE}, "GET /api/v1/keys is gone"),
        ({f"{KEYS} parameters": []}, "query limit is gone"),
        ({f"{KEYS} parameters": adding({"in": "query", "name": "x", "schema": TEXT, "required": True})}, "x is new"),
        ({f"{RECALL} responses 200": GONE}, "reply 200 application/json is gone"),
        ({f"{ASKED} properties limit": GONE}, ".limit is gone"),
        ({f"{ASKED} properties limit": TEXT}, ".limit has another type"),
        ({f"{ASKED} properties kinds items enum": ["semantic"]}, ".kinds[] has fewer choices"),
        ({f"{ASKED} properties query enum": ["tea"]}, ".query has fewer choices"),
        ({f"{ASKED} required": adding("limit")}, ".limit has become required"),
        ({f"{ASKED} properties x": TEXT, f"{ASKED} required": adding("x")}, ".x is new and required"),
        ({f"{SHOWN} properties text": GONE}, ".results[].text is gone"),
        ({f"{SHOWN} properties text type": ["string", "null"]}, ".replaced_by.text has another type"),
        ({f"{SHOWN} required": []}, ".text may be missing"),
    ],
)
def test_a_loss_is_noticed(schema, edits, complaint):
    assert complaint in "\n".join(changes_after(schema, edits))


def test_additions_and_a_renamed_shape_pass(schema):
    edits = {
        "paths /api/v1/new": schema["paths"]["/api/v1/recall"],
        f"{KEYS} parameters": adding({"in": "query", "name": "x", "schema": TEXT}),
        f"{ASKED} properties x": {"type": "object", "properties": {"y": TEXT}, "required": ["y"]},
        f"{ASKED} properties kinds items enum": adding("dream"),
        f"{ASKED} properties query type": ["string", "null"],
        f"{ASKED} required": [],
        f"{SHOWN} properties x": TEXT,
        f"{SHOWN} required": adding("x"),
        "components schemas Found": schema["components"]["schemas"]["RecallOutput"],
        f"{RECALL} responses 200 content application/json schema": {"$ref": "#/components/schemas/Found"},
    }

    assert changes_after(schema, edits) == []
