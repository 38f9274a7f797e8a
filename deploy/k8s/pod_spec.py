"""An executor's pod, from the user's template and the `spark.kubernetes.*` settings.

No requests.
"""

import copy
import difflib
import math
import re
from pathlib import Path
from typing import Any

import yaml

from ...configs import manager_table as table
from ...configs.settings import Settings
from ...configs.table import LOCAL_DIR, SETTINGS
from ...configs.units import MIB
from ...errors import IllegalArgumentException
from ...scheduler.cluster_manager import Application
from ..launcher import EXECUTOR_MODULE, ExecutorSize

Json = dict[str, Any]

EXECUTOR_LABEL = "spark-exec-id"
APPLICATION_LABEL = "spark-app-selector"
TICKET_KEY = "ticket"
_TICKET_FOLDER = "/var/run/secrets/minispark"
_OWN_LABELS = (EXECUTOR_LABEL, APPLICATION_LABEL, "spark-role")

_LABELS = "spark.kubernetes.executor.label."
_ANNOTATIONS = "spark.kubernetes.executor.annotation."
_NODES = "spark.kubernetes.node.selector."
_EXECUTOR_NODES = "spark.kubernetes.executor.node.selector."
_SECRET_FOLDERS = "spark.kubernetes.executor.secrets."
_SECRET_VARIABLES = "spark.kubernetes.executor.secretKeyRef."
_FAMILIES = (_LABELS, _ANNOTATIONS, _NODES, _EXECUTOR_NODES, _SECRET_FOLDERS, _SECRET_VARIABLES)


class PodSpec:
    """Checks the settings when it is made, so that a mistake stops the job before any request."""

    def __init__(self, settings: Settings) -> None:
        _refuse_unknown_settings(settings)
        self._settings = settings
        self._pod = _read_template(settings.get(table.K8S_TEMPLATE))
        self._spec: Json = self._pod["spec"]
        self._container = self._choose_container()
        self.container_name: str = self._container.setdefault("name", "executor")
        self._add_metadata()
        self._add_image()
        self._add_resources()
        self._add_placement()
        self._add_identity()
        self._add_users_secrets()
        for number, folder in enumerate(settings[LOCAL_DIR]):
            mounts = self._container.get("volumeMounts", ())
            if not any(Path(folder).is_relative_to(mount["mountPath"]) for mount in mounts):
                _mount(self._spec, self._container, f"scratch-{number}", folder, {"emptyDir": {}})

    def prefix(self, application: Application) -> str:
        """What the names of the application's objects start with."""
        words = "-".join(re.findall("[a-z0-9]+", application.name.lower()))[:30].rstrip("-")
        default = f"{words or 'minispark'}-{application.id.removeprefix('app-')}"
        return self._settings.get(table.K8S_POD_PREFIX) or default

    def pod(
        self, name: str, executor: str, application: str, secret: str, owners: list[Json]
    ) -> Json:
        """The pod of one executor, whose ticket is in the Secret `secret`."""
        pod, container = copy.deepcopy((self._pod, self._container))
        metadata = pod["metadata"]
        for key in ("labels", "annotations"):
            metadata[key] = {
                label: str(text)
                .replace("{{APP_ID}}", application)
                .replace("{{EXECUTOR_ID}}", executor)
                for label, text in metadata[key].items()
            }
        metadata["labels"] |= dict(
            zip(_OWN_LABELS, (executor, application, "executor"), strict=True)
        )
        metadata |= {"name": name, "ownerReferences": owners}
        container["command"] = ["python3", "-P", "-m", EXECUTOR_MODULE]
        container["args"] = [executor, f"--ticket={_TICKET_FOLDER}/{TICKET_KEY}", "--echo-log"]
        # This is how the driver hears why an executor did not come up.
        container["terminationMessagePolicy"] = "FallbackToLogsOnError"
        pod["spec"]["restartPolicy"] = "Never"
        _mount(pod["spec"], container, "ticket", _TICKET_FOLDER, {"secret": {"secretName": secret}})
        return pod

    def _family(self, prefix: str) -> dict[str, str]:
        values = self._settings.values
        return {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}

    def _choose_container(self) -> Json:
        containers: list[Json] = self._spec.get("containers") or [{}]
        self._spec["containers"] = containers
        name = self._settings.get(table.K8S_TEMPLATE_CONTAINER)
        for container in containers:
            if name in (None, container.get("name")):
                return container
        raise _bad(f"{table.K8S_TEMPLATE_CONTAINER.name}: the template has no container {name!r}.")

    def _add_metadata(self) -> None:
        metadata = self._pod["metadata"]
        metadata.pop("namespace", None)
        for key, prefix in (("labels", _LABELS), ("annotations", _ANNOTATIONS)):
            metadata[key] = (metadata.get(key) or {}) | self._family(prefix)
        for label in self._family(_LABELS).keys() & _OWN_LABELS:
            raise _bad(f"{_LABELS}{label} is reserved: the driver finds its pods by it.")

    def _add_image(self) -> None:
        settings, container = self._settings, self._container
        image = settings.get(table.K8S_EXECUTOR_IMAGE) or settings.get(table.K8S_IMAGE)
        container["image"] = image or container.get("image")
        if not container["image"]:
            raise _bad(f"Executor pods need an image with minispark: set {table.K8S_IMAGE.name}.")
        policy = settings.get(table.K8S_PULL_POLICY) or container.get("imagePullPolicy")
        container["imagePullPolicy"] = policy or "IfNotPresent"
        for name in settings[table.K8S_PULL_SECRETS]:
            self._spec.setdefault("imagePullSecrets", []).append({"name": name})

    def _add_resources(self) -> None:
        size = ExecutorSize.of(self._settings)
        memory = f"{math.ceil(size.reserved_memory / MIB)}Mi"
        cores = self._settings.get(table.K8S_REQUEST_CORES) or str(size.cores)
        resources = self._container.setdefault("resources", {})
        resources.setdefault("requests", {}).update(cpu=cores, memory=memory)
        resources.setdefault("limits", {}).update(memory=memory)
        if limit := self._settings.get(table.K8S_LIMIT_CORES):
            resources["limits"]["cpu"] = limit

    def _add_placement(self) -> None:
        if nodes := self._family(_NODES) | self._family(_EXECUTOR_NODES):
            self._spec.setdefault("nodeSelector", {}).update(nodes)
        if scheduler := self._settings.get(table.K8S_SCHEDULER):
            self._spec["schedulerName"] = scheduler
        if (grace_s := self._settings.get(table.K8S_GRACE)) is not None:
            self._spec["terminationGracePeriodSeconds"] = math.ceil(min(grace_s, 1e9))

    def _add_identity(self) -> None:
        settings = self._settings
        if account := settings.get(table.K8S_ACCOUNT) or settings.get(table.K8S_DRIVER_ACCOUNT):
            self._spec["serviceAccountName"] = account
        if "serviceAccountName" not in self._spec:
            self._spec.setdefault("automountServiceAccountToken", False)
        closed = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        self._container.setdefault("securityContext", closed)

    def _add_users_secrets(self) -> None:
        for number, (name, folder) in enumerate(self._family(_SECRET_FOLDERS).items()):
            source = {"secret": {"secretName": name}}
            _mount(self._spec, self._container, f"secret-{number}", folder, source)
        for variable, reference in self._family(_SECRET_VARIABLES).items():
            name, _, key = reference.partition(":")
            if not (name and key):
                raise _bad(f"{_SECRET_VARIABLES}{variable} must have the form name:key.")
            self._container.setdefault("env", []).append(
                {"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": key}}}
            )


def _mount(spec: Json, container: Json, name: str, folder: str, source: Json) -> None:
    name = f"minispark-{name}"
    spec.setdefault("volumes", []).append({"name": name, **source})
    container.setdefault("volumeMounts", []).append({"name": name, "mountPath": folder})


def _read_template(path: str | None) -> Json:
    try:
        pod = yaml.safe_load(Path(path).read_bytes()) if path else {}
    except (OSError, yaml.YAMLError) as error:
        raise _bad(f"{table.K8S_TEMPLATE.name} cannot be read: {error}") from None
    if isinstance(pod, dict) and pod.get("kind", "Pod") == "Pod":
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {}, "spec": {}} | _without_nulls(pod)
        if isinstance(pod["metadata"], dict) and isinstance(pod["spec"], dict):
            return dict(pod)
    raise _bad(f"{table.K8S_TEMPLATE.name}: {path} does not describe a Pod.")


def _without_nulls(node: Any) -> Any:
    """A key with nothing after it means the same to Kubernetes as no key."""
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items() if value is not None}
    return list(map(_without_nulls, node)) if isinstance(node, list) else node


def _refuse_unknown_settings(settings: Settings) -> None:
    for name in sorted(settings.values.keys() - SETTINGS.keys()):
        if not name.startswith(table.K8S_PREFIX) or name.startswith(_FAMILIES):
            continue
        if name.startswith("spark.kubernetes.driver"):
            advice = "The driver runs where you start it; minispark makes no pod for it."
        elif close := difflib.get_close_matches(name, SETTINGS, n=1, cutoff=0.93):
            advice = f"Did you mean {close[0]}?"
        else:
            advice = f"What it would add to a pod can go in {table.K8S_TEMPLATE.name}."
        raise _bad(f"{name} is not supported. {advice}")


def _bad(message: str) -> IllegalArgumentException:
    return IllegalArgumentException("INVALID_CONF_VALUE", message)
