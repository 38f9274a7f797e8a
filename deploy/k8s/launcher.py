"""Runs each executor as a pod, and watches what becomes of it."""

import base64
import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

from kubernetes import client, watch
from urllib3.exceptions import HTTPError

from ...actors.logs import job_log
from ...configs import manager_table as table
from ...configs.settings import Settings
from ...errors import ClusterError
from ...rpc.frames import frame
from ..launcher import Ended, Pace, RefusedError, Ticket, address_towards
from ..master_url import Kubernetes
from .access import find_access, pod_namespace, server_address
from .pod_spec import APPLICATION_LABEL, EXECUTOR_LABEL, TICKET_KEY, Json, PodSpec
from .pod_status import why_ended, why_waiting

_WATCH_S = 60
_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 10.0


class PodLauncher:
    """The driver's pod owns everything. Without one, the Secret owns the pods."""

    def __init__(self, settings: Settings, master: Kubernetes) -> None:
        self.pace = Pace(
            settings[table.K8S_START_TIMEOUT],
            settings[table.K8S_BATCH_SIZE],
            settings[table.K8S_BATCH_DELAY],
            settings.get(table.K8S_MAX_PENDING),
        )
        self._settings = settings
        self._spec = PodSpec(settings)
        self._access = find_access(settings, master.server)
        self._namespace = self._access.namespace
        self._api = client.CoreV1Api(client.ApiClient(self._access.configuration))
        self._timeout_s = min(settings[table.K8S_REQUEST_TIMEOUT], 1e6)
        self._keep_pods = not settings[table.K8S_DELETE_PODS]
        self._driver_pod: list[Json] = []
        self._secret_name: str | None = None
        self._secret: list[Json] = []
        self._selector = ""
        self._report: Callable[[Ended], None] = lambda _: None
        # Pods' names, from the moment at which a request may have made them.
        self._names: dict[str, str] = {}
        # These three are shared with the watching thread.
        self._created: set[str] = set()
        self._finished: set[str] = set()
        self._waiting: dict[str, str] = {}
        self._watch = watch.Watch()
        self._closed = threading.Event()

    def open(self, report: Callable[[Ended], None]) -> str:
        """Check that pods can be seen, and find the driver's own."""
        self._report = report
        server = self._access.configuration.host
        try:
            with _refusals():
                self._call(self._api.list_namespaced_pod, self._namespace, limit=1)
                self._driver_pod = self._find_driver_pod()
                return address_towards(server_address(server))
        except RefusedError as error:
            raise ClusterError(
                f"Cannot use the namespace {self._namespace!r} at {server} with "
                f"{self._access.identity}: {error}."
            ) from None

    def start(self, executor: str, ticket: Ticket) -> None:
        """Create a pod, and before the first one the Secret."""
        application = ticket.application
        name = f"{self._spec.prefix(application)}-exec-{executor}"
        with _refusals():
            secret = self._share(ticket)
            owners = self._driver_pod or ([] if self._keep_pods else self._secret)
            self._names[executor] = name
            try:
                self._create_pod(self._spec.pod(name, executor, application.id, secret, owners))
            except client.ApiException as error:
                if error.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                    del self._names[executor]  # A pod of that name would be someone else's.
                raise
        self._created.add(executor)

    def waiting(self) -> dict[str, str]:
        """What the watch has heard."""
        return self._waiting.copy()

    def stop(self, executor: str) -> None:
        """Delete a pod. If that fails, `close` tries again."""
        name = self._names.pop(executor, None)
        self._created.discard(executor)
        self._waiting.pop(executor, None)
        if name and not (self._keep_pods and executor in self._finished):
            with contextlib.suppress(RefusedError), _refusals():
                self._call(self._api.delete_namespaced_pod, name, self._namespace)
        self._finished.discard(executor)

    def close(self) -> None:
        """Delete the pods and the Secret."""
        self._closed.set()
        self._watch.stop()
        if self._secret_name:
            self._clean_up(self._delete_pods)
            self._clean_up(self._delete_secret)

    def _call(self, request: Callable[..., Any], *arguments: object, **options: object) -> Any:
        return request(*arguments, **options, _request_timeout=self._timeout_s)

    def _find_driver_pod(self) -> list[Json]:
        given = self._settings.get(table.K8S_DRIVER_POD)
        # An owner in another namespace counts as absent, and its pods would be deleted at once.
        if not given and pod_namespace() != self._namespace:
            return []
        try:
            name = given or socket.gethostname()
            pod = self._call(self._api.read_namespaced_pod, name, self._namespace)
        except client.ApiException as error:
            if given or error.status != HTTPStatus.NOT_FOUND:
                raise
            return []
        return [_reference_to("Pod", pod)]

    def _share(self, ticket: Ticket) -> str:
        """The name of the Secret that holds the ticket. It is made on first use."""
        application = ticket.application.id
        name = self._secret_name = f"minispark-{application}"
        if not self._secret:
            self._selector = f"{APPLICATION_LABEL}={application}"
            secret = {
                "metadata": {
                    "name": name,
                    "labels": {APPLICATION_LABEL: application},
                    "ownerReferences": self._driver_pod,
                },
                "immutable": True,
                "data": {TICKET_KEY: base64.b64encode(frame(ticket)).decode()},
            }
            try:
                made = self._call(self._api.create_namespaced_secret, self._namespace, secret)
            except client.ApiException as error:
                if error.status == HTTPStatus.CONFLICT:  # The answer to an earlier try was lost.
                    self._delete_secret()
                raise
            self._secret = [_reference_to("Secret", made)]
            threading.Thread(target=self._keep_watch, name="minispark-pods", daemon=True).start()
        return name

    def _create_pod(self, pod: Json) -> None:
        # The typed call would refuse a template that the server takes, such as one with `cpu: 1`.
        api = self._api.api_client
        request = api.param_serialize(
            "POST",
            "/api/v1/namespaces/{namespace}/pods",
            path_params={"namespace": self._namespace},
            query_params=[("fieldValidation", "Strict")],
            header_params={"Accept": "application/json", "Content-Type": "application/json"},
            body=pod,
            auth_settings=["BearerToken"],
        )
        response = self._call(api.call_api, *request)
        response.read()
        api.response_deserialize(response, {})

    def _delete_pods(self) -> None:
        # Pods that are to be kept end by themselves, unless they have never started.
        self._call(
            self._api.delete_collection_namespaced_pod,
            self._namespace,
            label_selector=self._selector,
            field_selector="status.phase=Pending" if self._keep_pods else None,
        )

    def _delete_secret(self) -> None:
        try:
            self._call(self._api.delete_namespaced_secret, self._secret_name, self._namespace)
        except client.ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise

    def _clean_up(self, delete: Callable[[], None]) -> None:
        try:
            with _refusals():
                delete()
        except RefusedError as error:
            if self._secret:
                job_log.warning(
                    "Could not clean up: %s. Run: kubectl delete pods,secrets -n %s -l %s",
                    *(error, self._namespace, self._selector),
                )

    def _keep_watch(self) -> None:
        # The client resumes an expired watch from the same old version, and does not reconnect
        # after an error. Listing before each watch mends both, and finds what they made us miss.
        pause_s = _FIRST_PAUSE_S
        while not self._closed.is_set():
            try:
                with _refusals():
                    self._list_and_watch()
                pause_s = _FIRST_PAUSE_S
            except (RefusedError, ValueError) as error:
                if pause_s < _LONGEST_PAUSE_S <= 2 * pause_s:
                    job_log.warning("Cannot watch the executors' pods: %s.", error)
                pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
            self._closed.wait(pause_s)

    def _list_and_watch(self) -> None:
        list_pods, expected = self._api.list_namespaced_pod, self._created.copy()
        pods = self._call(list_pods, self._namespace, label_selector=self._selector)
        for executor in expected - {self._note(pod) for pod in pods.items}:
            self._report(Ended(executor, "lost its pod, which was deleted"))
        events = self._watch.stream(
            list_pods,
            self._namespace,
            label_selector=self._selector,
            resource_version=pods.metadata.resource_version,
            timeout_seconds=_WATCH_S,
            _request_timeout=(self._timeout_s, self._timeout_s + _WATCH_S),
        )
        try:
            for event in filter(None, events):
                executor = self._note(event["object"])
                if event["type"] == "DELETED":
                    self._report(Ended(executor, "lost its pod, which was deleted"))
        except client.ApiException as error:
            if error.status != HTTPStatus.GONE:
                raise

    def _note(self, pod: client.V1Pod) -> str:
        """Report what a pod's status says, and return its executor's id."""
        executor = ((pod.metadata and pod.metadata.labels) or {}).get(EXECUTOR_LABEL, "")
        if executor not in self._names:
            return executor
        if waiting := why_waiting(pod):
            self._waiting[executor] = waiting
        else:
            self._waiting.pop(executor, None)
        if (reason := why_ended(pod, self._spec.container_name)) is not None:
            if pod.status and pod.status.phase != "Pending":
                self._finished.add(executor)
            self._report(Ended(executor, reason))
        return executor


def _reference_to(kind: str, owner: Any) -> Json:
    return {
        "apiVersion": "v1",
        "kind": kind,
        "name": owner.metadata.name,
        "uid": owner.metadata.uid,
    }


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    """Turn the client's errors into `RefusedError`, with the server's own words."""
    try:
        yield
    except client.ApiException as error:
        said = error.reason
        with contextlib.suppress(ValueError, TypeError, KeyError):
            said = json.loads(error.body or "")["message"]
        passing = (
            error.status in (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
            or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
            or (error.status == HTTPStatus.FORBIDDEN and "exceeded quota" in said)
        )
        raise RefusedError(f"Kubernetes answered {error.status}: {said}", passing=passing) from None
    except (HTTPError, OSError) as error:
        why = getattr(error, "reason", None) or error
        raise RefusedError(f"the API server does not answer: {why}", passing=True) from None
