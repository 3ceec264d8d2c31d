"""What can be checked of the compose files without a Docker engine."""

import ipaddress
import json
import re
import subprocess
import sys

import pytest

from opscope.settings import ServeSettings, variable
from tests.image.compose_files import DOCKER, compose
from tests.support.server import environment, running_server

PORT = re.search(r"OPSCOPE_PORT=(\d+)", (DOCKER / "Dockerfile").read_text())[1]


@pytest.mark.parametrize(
    ("name", "service"), [("compose.yaml", "opscope"), ("compose.replicas.yaml", "replica-2")]
)
def test_every_variable_is_a_valid_setting(name, service, monkeypatch):
    service = compose(name)["services"][service]
    assert (DOCKER / service["build"]["context"] / service["build"]["dockerfile"]).is_file()
    ours = {key: value for key, value in service["environment"].items() if key.startswith("OPSCOPE_")}
    assert ours.keys() <= set(map(variable, ServeSettings.model_fields))
    for key, value in ours.items():
        monkeypatch.setenv(key, value)
    assert ServeSettings().auth is None


def test_the_replicas_are_reached_only_through_the_proxy_that_they_trust():
    document = compose("compose.replicas.yaml")
    services = document["services"]
    assert [name for name in services if "ports" in services[name]] == ["proxy"]
    upstreams = re.findall(r"server (\S+):(\d+);", (DOCKER / "nginx.conf").read_text())
    assert upstreams == [(name, PORT) for name in services if "build" in services[name]]
    address = services["proxy"]["networks"]["default"]["ipv4_address"]
    assert {services[name]["environment"]["OPSCOPE_TRUSTED_PROXIES"] for name, _ in upstreams} == {address}
    (network,) = document["networks"]["default"]["ipam"]["config"]
    assert ipaddress.ip_address(address) in ipaddress.ip_network(network["subnet"])
    assert ipaddress.ip_address(address) not in ipaddress.ip_network(network["ip_range"])


@pytest.mark.parametrize(
    ("name", "service"), [("compose.yaml", "opscope"), ("compose.replicas.yaml", "proxy")]
)
def test_plain_http_is_published_on_loopback_alone(name, service):
    assert compose(name)["services"][service]["ports"] == ["127.0.0.1:8000:8000"]


def test_the_health_check_finds_a_port_that_was_given_as_a_flag(tmp_path):
    dockerfile = (DOCKER / "Dockerfile").read_text()
    assert "OPSCOPE_ADDRESS_FILE=/dev/shm/" in dockerfile  # a volume may be shared, or another user's
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", dockerfile, re.MULTILINE)[1])
    variables = {"OPSCOPE_PORT": PORT, "OPSCOPE_ADDRESS_FILE": str(tmp_path / "address")}

    def is_healthy():
        check = subprocess.run(
            [sys.executable, *arguments], env=environment(**variables), capture_output=True
        )
        return check.returncode == 0

    assert not is_healthy()
    with running_server(tmp_path, "--auth", "--workers", "1", env=variables):  # with --port 0
        assert is_healthy()
