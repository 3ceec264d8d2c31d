"""No request gets a 5xx: neither from one person's server, nor from a team's on PostgreSQL.

`FUZZ_EXAMPLES=300` makes Schemathesis's search longer, and a different one each time.
"""

import contextlib
import copy
import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from opscope.web.routes import tus
from tests.formats import gguf_samples
from tests.support.accounts import new_account
from tests.support.backends import postgresql
from tests.support.hub import running_hub
from tests.support.server import PATIENCE_SECONDS, running_server
from tests.web.fuzzing import HUB_ID, OPENAPI, Site

schemathesis.serializer.alias(tus.BYTES, "application/octet-stream")
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
OPERATIONS = [result.ok() for result in schemathesis.openapi.from_dict(OPENAPI).get_all_operations()]
# What databases, codecs and integer types each refuse in their own way. Random text rarely holds them.
AWKWARD = ["a\x00b", "\ud800", "", "é" * 3000, "9" * 30, -(2**70), float("nan")]
NEVER_SUCCEED = {
    "POST /api/page/setup",  # there is an administrator
    "GET /api/page/progress/{token}",  # no upload is under way
    # Each run would start a process, so running is off, and only what comes before it is tried.
    *(operation.label for operation in OPERATIONS if "/run" in operation.path),
}

every_operation = pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)


@pytest.fixture(scope="module", params=["alone", "team"])
def site(request, tmp_path_factory):
    data_dir, token, env = tmp_path_factory.mktemp("data"), "", {}
    with contextlib.ExitStack() as stack:
        if request.param == "team":
            database = stack.enter_context(postgresql()).new_database()
            token = new_account(data_dir, "ada", "--admin", database_url=database)
            env = {"OPSCOPE_AUTH": "true", "OPSCOPE_DATABASE_URL": database}
        hub = stack.enter_context(running_hub())
        hub.publish(HUB_ID, {"model.gguf": gguf_samples.gguf(*gguf_samples.llama(layers=1))})
        env |= hub.environment(tmp_path_factory.mktemp("home")) | {"OPSCOPE_HUB": "true"}
        url = stack.enter_context(
            running_server(data_dir, "--workers=1", "--no-allow-run", "--log-level=error", env=env)
        )
        site = Site(url, token)
        stack.callback(site.client.close)
        yield site


def places(value, trail=()):
    """The way to each plain value inside a dictionary or list."""
    if not isinstance(value, dict | list):
        yield trail
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        yield from places(value[key], (*trail, key))


def replaced(parts, trail, value):
    inner = parts = copy.deepcopy(parts)
    for key in trail[:-1]:
        inner = inner[key]
    inner[trail[-1]] = value
    return parts


@every_operation
def test_a_working_request_with_one_awkward_value(site, operation):
    method, path = operation.method.upper(), operation.path
    parts = site.working_request(method, path)
    trails = {*places(parts), *(("query", parameter.name) for parameter in operation.query)}
    plain = site.send(method, path, parts)
    if not (operation.label in NEVER_SUCCEED or (plain.status_code == 404 and not site.accounts)):
        assert plain.is_success, plain.text
    failures = []
    for trail in sorted(trails):
        for value in AWKWARD:
            response = site.send(method, path, replaced(parts, trail, value))
            if response.is_server_error:
                failures.append(f"{trail} = {value!a:.20}: {response.status_code}")
    if method == "DELETE":
        site.renew()
    assert failures == []


@every_operation
def test_requests_that_schemathesis_makes_up(site, operation):
    method, path = operation.method.upper(), operation.path
    working = site.working_request(method, path)

    @settings(
        max_examples=EXAMPLES or 8,
        derandomize=not EXAMPLES,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(
        st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.randoms(use_true_random=True)
    )
    def ask(case, random):
        for made_up, real in zip(
            (case.path_parameters, case.query, case.body), working.values(), strict=True
        ):
            if isinstance(made_up, dict):
                share = 0.9 if made_up is case.path_parameters else 0.5
                made_up.update({name: value for name, value in real.items() if random.random() < share})
        case.headers.pop("Authorization", None)
        response = case.call(base_url=site.url, headers=site.proof_for(path), timeout=PATIENCE_SECONDS)
        assert response.status_code < 500, case.as_curl_command()

    ask()
    if method == "DELETE":
        site.renew()
