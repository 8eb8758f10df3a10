"""Requests generated from the OpenAPI schema. BALLAST_SCHEMA_EXAMPLES asks for more of them a route."""

import itertools
import os

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from ballast.api import examples
from ballast.api.app import routes
from tests.server import ok

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("BALLAST_SCHEMA_EXAMPLES", 8))
IDS = {"datasets": examples.DATASET, "jobs": examples.JOB, "models": examples.TREE}
FIELDS = {"dataset": examples.DATASET, "target": examples.TARGET, "model": examples.MODEL, "challenger": examples.TREE}
TURNS = itertools.count()

# Schemathesis's own parametrization gives every route one test id, of which pytest-xdist runs only the first.
OPERATIONS = [found.ok() for found in schemathesis.openapi.from_dict(routes().openapi()).get_all_operations()]


def aim(case, demo):
    """Made-up ids get no further than a 404, so two cases in three name the demo's. Changes go to a spare."""
    path, deletes = case.path_parameters or {}, case.method == "DELETE"
    if next(TURNS) % 3:
        real = {"name": examples.DEPLOYMENT, "event_id": examples.EVENT}
        if not deletes and (resource := case.path.split("/")[1]) in IDS:
            real["id"] = IDS[resource]
        path |= {name: real[name] for name in path.keys() & real.keys()}
        if isinstance(case.body, dict):
            case.body = case.body | {name: own for name, own in FIELDS.items() if isinstance(case.body.get(name), str)}
    if path.get("name") == examples.DEPLOYMENT and (deletes or case.method == "PUT" or "rollback" in case.path):
        path["name"] = "spare"
        for model in (examples.TREE, examples.MODEL):
            ok(demo.put("/deployments/spare", json={"model": model, "policy": None, "retention_days": 1}))
        event = {"model": "spare", "rows": [examples.GROCERIES], "event_ids": [examples.EVENT]}
        ok(demo.post("/predict", json=event))


def try_generated_requests(demo, operation):
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]))
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    def check(case):
        aim(case, demo)
        reply = case.call(base_url=str(demo.base_url), headers={"Authorization": demo.headers["Authorization"]})
        if reply.status_code == 202:
            demo.post(f"/jobs/{reply.json()['id']}/cancel")
        case.validate_response(reply, checks=CHECKS)

    check()
