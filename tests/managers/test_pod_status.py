"""Statuses that a kubelet gives and that the stand-in for it does not."""

import pytest

client = pytest.importorskip("kubernetes.client")

from minispark.deploy.k8s.pod_status import why_ended, why_waiting  # noqa: E402

RUNNING = {"running": {}}


def exited(code, **more):
    return {"terminated": {"exitCode": code, **more}}


def pod(phase, first=None, **states):
    def statuses(states):
        fixed = {"image": "", "imageID": "", "ready": False, "restartCount": 0}
        return [{"name": name, "state": state, **fixed} for name, state in states.items()]

    status = {"containerStatuses": statuses(states), "initContainerStatuses": statuses(first or {})}
    return client.V1Pod.model_validate({"status": {"phase": phase, **status}})


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (pod("Pending", main={"waiting": {"reason": "ErrImagePull"}}), None),
        (pod("Running", sidecar=exited(1), main=RUNNING), None),
        (pod("Running", sidecar=RUNNING, main=exited(0)), ""),
        (pod("Running", sidecar=RUNNING, main=exited(1, message="no")), "exited with code 1: no"),
        (
            pod("Failed", main=exited(137, reason="OOMKilled")),
            "was killed at its pod's memory limit: raise spark.executor.memoryOverhead",
        ),
        (
            pod("Failed", {"fetch": exited(2, message="404")}),
            "cannot start: its container fetch failed: 404",
        ),
        (pod("Failed"), "lost its pod: Failed"),
    ],
)
def test_only_the_executors_own_end_is_an_end(status, reason):
    assert why_ended(status, "main") == reason


def test_a_pod_that_only_takes_its_time_is_not_held_up():
    assert why_waiting(pod("Pending", main={"waiting": {"reason": "ContainerCreating"}})) is None
    held = pod("Pending", main={"waiting": {"reason": "ErrImagePull", "message": "timeout"}})
    assert why_waiting(held) == "the pod waits: ErrImagePull: timeout"
