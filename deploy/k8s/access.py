"""Which API server the driver calls, as whom, and in which namespace.

Stored credentials go only to the server that they are stored for, whatever the master URL says.
"""

import contextlib
import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import yaml
from kubernetes.client import Configuration
from kubernetes.config import ConfigException, incluster_config, kube_config

from ...configs import manager_table as table
from ...configs.settings import Settings
from ...errors import ClusterError
from ...rpc.places import Address

_IN_CLUSTER_NAMES = (
    "kubernetes",
    "kubernetes.default",
    "kubernetes.default.svc",
    "kubernetes.default.svc.cluster.local",
)
_GIVEN_IDENTITY = (table.K8S_TOKEN, table.K8S_TOKEN_FILE, table.K8S_CERT_FILE)


class Access(NamedTuple):
    configuration: Configuration
    namespace: str
    # Who the driver is, for the message if the server does not accept that.
    identity: str


def server_address(url: str) -> Address:
    """The host and port of a server's URL."""
    parts = urlsplit(url)
    return Address(parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443))


def find_access(settings: Settings, server: str | None) -> Access:
    """The first that applies: the settings' own identity, a kubeconfig, the pod's, or none."""
    try:
        if any(map(settings.get, _GIVEN_IDENTITY)):
            access = _from_settings(settings, server)
        else:
            access = _from_kubeconfig(settings, server) or _from_pod(server) or _anonymous(server)
    except (ConfigException, OSError, yaml.YAMLError) as error:
        # These errors quote the line or the entry, which may hold a token.
        is_yaml = isinstance(error, yaml.YAMLError)
        why = "the kubeconfig is not valid YAML" if is_yaml else str(error).partition("/{")[0]
        raise ClusterError(f"Cannot read the credentials for Kubernetes: {why}") from None
    if authority := settings.get(table.K8S_CA_FILE):
        access.configuration.ssl_ca_cert = authority
    return access._replace(namespace=settings.get(table.K8S_NAMESPACE) or access.namespace)


def pod_namespace() -> str | None:
    """The namespace of the pod that this process runs in, if it does."""
    with contextlib.suppress(OSError):
        if incluster_config.SERVICE_HOST_ENV_NAME in os.environ:
            path = Path(incluster_config.SERVICE_TOKEN_FILENAME).with_name("namespace")
            return path.read_text().strip()
    return None


def _from_settings(settings: Settings, server: str | None) -> Access:
    if server is None:
        raise ClusterError(
            f"{table.K8S_AUTHENTICATE_PREFIX}* needs the server's name: k8s://https://host:port."
        )
    configuration = Configuration(host=server)
    configuration.cert_file = settings.get(table.K8S_CERT_FILE)
    configuration.key_file = settings.get(table.K8S_KEY_FILE)
    token, token_file = settings.get(table.K8S_TOKEN), settings.get(table.K8S_TOKEN_FILE)

    def read_token(configuration: Configuration) -> None:
        text = token or Path(token_file or "").read_text()
        configuration.api_key["BearerToken"] = f"Bearer {text.strip()}"

    if token or token_file:
        read_token(configuration)
        configuration.refresh_api_key_hook = read_token  # type: ignore[assignment]
    return Access(configuration, "default", f"the identity in {table.K8S_AUTHENTICATE_PREFIX}*")


def _from_kubeconfig(settings: Settings, server: str | None) -> Access | None:
    # The client reads this variable when it is imported, which may have been long ago.
    paths = os.environ.get("KUBECONFIG") or "~/.kube/config"
    merged = kube_config.KubeConfigMerger(paths).config
    contexts: dict[str, Any] = {}
    if merged:
        contexts = {entry["name"]: entry["context"] for entry in merged["contexts"].value}
    asked = settings.get(table.K8S_CONTEXT)
    if asked and asked not in contexts:
        raise ClusterError(f"{paths} has no context {asked!r} ({table.K8S_CONTEXT.name}).")
    if not contexts:
        return None
    current = merged.safe_get("current-context")
    for name in [asked] if asked else [current, *(contexts if server else ())]:
        if name not in contexts:
            continue
        cluster = merged["clusters"].get_with_name(contexts[name]["cluster"])["cluster"]
        if server is None or _is_same_server(server, cluster["server"]):
            configuration = Configuration()
            kube_config.load_kube_config(paths, name, configuration, persist_config=False)
            namespace = contexts[name].safe_get("namespace") or "default"
            return Access(configuration, namespace, f"the context {name!r} of {paths}")
        if asked:
            raise ClusterError(f"The context {name!r} is for {cluster['server']}, not {server}.")
    return None


def _from_pod(server: str | None) -> Access | None:
    namespace = pod_namespace()
    own_names = (*_IN_CLUSTER_NAMES, os.environ.get(incluster_config.SERVICE_HOST_ENV_NAME))
    if namespace is None or (server and server_address(server).host not in own_names):
        return None
    configuration = Configuration()
    incluster_config.load_incluster_config(configuration)
    return Access(configuration, namespace, "the service account of the driver's pod")


def _anonymous(server: str | None) -> Access:
    if server is None:
        raise ClusterError(
            "k8s:// names no server, no kubeconfig has a current context, and this is not a pod."
        )
    identity = "no credentials, since no kubeconfig has a context for this server"
    return Access(Configuration(host=server), "default", identity)


def _is_same_server(one: str, other: str) -> bool:
    def parts(url: str) -> tuple[object, ...]:
        return urlsplit(url).scheme, server_address(url), urlsplit(url).path.rstrip("/")

    return parts(one) == parts(other)
