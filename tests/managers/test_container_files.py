"""The files in configs/, as far as they can be checked with no Docker engine or API server."""

import argparse
import importlib
import re
import sys
import tomllib

import pytest
from support import ROOT

from minispark.configs import table
from minispark.configs.settings import Settings
from minispark.deploy.master_url import Kubernetes, Ray, parse_master
from minispark.errors import PySparkValueError

client = pytest.importorskip("kubernetes.client")
yaml = pytest.importorskip("yaml")

CONFIGS = ROOT / "configs"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DOCKERFILE = (CONFIGS / "Dockerfile").read_text()
SERVICES = yaml.safe_load((CONFIGS / "compose.yaml").read_text())["services"]
MANIFESTS = [
    manifest
    for path in sorted((CONFIGS / "kubernetes").glob("*.yaml"))
    for manifest in yaml.safe_load_all(path.read_text())
]
PODS = [m["spec"]["template"]["spec"] for m in MANIFESTS if m["kind"] in ("Deployment", "Job")]
COMMANDS = [
    *(pod["containers"][0]["command"] for pod in PODS),
    *(
        service.get("command") or [*service["entrypoint"], "job.py"]
        for service in SERVICES.values()
    ),
]


class Parsed(Exception):
    """Stops a command before it does anything."""


@pytest.mark.parametrize(
    "manifest", MANIFESTS, ids=lambda m: f"{m['kind']}/{m['metadata']['name']}"
)
def test_a_manifest_fits_the_clients_model_which_forbids_unknown_fields(manifest):
    model = getattr(client, f"V1{manifest['kind']}")
    assert client.ApiClient().sanitize_for_serialization(model.model_validate(manifest)) == manifest


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_command_parses(command, monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        raise Parsed(parse(*arguments))

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    monkeypatch.setattr(sys, "argv", command)
    module, _, function = PROJECT["scripts"][command[0]].partition(":")
    with pytest.raises(Parsed) as parsed:
        getattr(importlib.import_module(module), function)()
    options = vars(parsed.value.args[0])
    if url := options.get("master") or options.get(table.MASTER.name):
        master = parse_master(url)
        names = {*SERVICES, *(m["metadata"]["name"] for m in MANIFESTS if m["kind"] == "Service")}
        assert master == Kubernetes(None) or (master.host in names and master.port == 7077)
    settings = Settings(dict(pair.split("=", 1) for pair in options.get("conf", ())))
    assert settings.values.keys() <= table.SETTINGS.keys()


def test_f56_nothing_is_exposed_and_nothing_runs_as_root():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001"]
    assert not any("ports" in service or "user" in service for service in SERVICES.values())
    assert all(m["spec"]["clusterIP"] == "None" for m in MANIFESTS if m["kind"] == "Service")
    for pod in PODS:
        assert pod["securityContext"]["runAsNonRoot"]
        for container in (*pod.get("initContainers", ()), *pod["containers"]):
            assert container["securityContext"]["allowPrivilegeEscalation"] is False


def test_the_image_is_made_of_what_the_checkout_has():
    extras = re.search(r"ARG EXTRAS=(.*)", DOCKERFILE)[1].split(",")
    assert set(extras) <= PROJECT["optional-dependencies"].keys()
    ignored = (CONFIGS / "Dockerfile.dockerignore").read_text().split()
    texts = DOCKERFILE + "".join(path.read_text() for path in CONFIGS.rglob("*.yaml"))
    for name in (
        "README.md",
        *re.findall(r"/src/(\S+)", texts),
        *re.findall(r"examples/\S+", texts),
    ):
        assert (ROOT / name).exists()
        assert name.partition("/")[0] not in ignored


@pytest.mark.parametrize(
    ("url", "master"),
    [
        ("k8s://", Kubernetes(None)),
        ("k8s://api.example:6443", Kubernetes("https://api.example:6443")),
        ("k8s://http://127.0.0.1:8001/", Kubernetes("http://127.0.0.1:8001")),
        ("k8s://https://[::1]/k8s/clusters/c-1", Kubernetes("https://[::1]/k8s/clusters/c-1")),
        ("ray", Ray(None)),
        ("ray://head", Ray("ray://head:10001")),
        ("ray://10.0.0.1:20001", Ray("ray://10.0.0.1:20001")),
    ],
)
def test_master_urls(url, master):
    parsed = parse_master(url)
    assert (type(parsed), parsed) == (type(master), master)


@pytest.mark.parametrize("url", ["k8s", "k8s://https://", "k8s://a:99999", "k8s://u:p@a", "ray://"])
def test_a_malformed_master_url_is_refused(url):
    with pytest.raises(PySparkValueError, match="not one that minispark knows"):
        parse_master(url)
