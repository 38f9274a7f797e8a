"""No test here can reach a cluster of the user's."""

import pytest


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


@pytest.fixture
def api(tmp_path_factory, monkeypatch, no_real_cluster):
    """The stand-in for Kubernetes, and a kubeconfig that names it."""
    from api_server import ApiServer

    server = ApiServer(tmp_path_factory.mktemp("kubernetes"))
    monkeypatch.setenv("KUBECONFIG", str(server.kubeconfig()))
    yield server
    server.close()
