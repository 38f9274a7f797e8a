"""What a pod's status means for its executor."""

from kubernetes.client import V1ContainerStatus, V1Pod

# The kubelet would try these again for ever. A first ErrImagePull may pass, so it is not here.
_HOPELESS = (
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ImagePullBackOff",
    "InvalidImageName",
)


def why_ended(pod: V1Pod, container: str) -> str | None:
    """The reason for `Ended`, or None if the executor runs or still may."""
    status = pod.status
    if status is None:
        return None
    if status.phase == "Failed" and status.reason:  # Evicted, or turned away by its node.
        return f"lost its pod: {_sentence(status.reason, status.message)}"
    initial = {each.name for each in status.init_container_statuses or ()}
    # The executor's own container decides, since a sidecar keeps the pod running without it.
    for each in _containers(pod):
        ended, waiting = each.state and each.state.terminated, each.state and each.state.waiting
        if waiting and waiting.reason in _HOPELESS:
            return f"cannot start: {_sentence(waiting.reason, waiting.message)}"
        if ended and ended.reason == "OOMKilled" and each.name == container:
            return "was killed at its pod's memory limit: raise spark.executor.memoryOverhead"
        if ended and each.name == container:
            exited = _sentence(f"exited with code {ended.exit_code}", ended.message)
            return exited if ended.exit_code else ""
        if ended and ended.exit_code and status.phase == "Failed" and each.name in initial:
            return _sentence(f"cannot start: its container {each.name} failed", ended.message)
    return f"lost its pod: {status.phase}" if status.phase in ("Failed", "Succeeded") else None


def why_waiting(pod: V1Pod) -> str | None:
    """What keeps a pod from starting, unless it is only taking its time."""
    for condition in (pod.status and pod.status.conditions) or ():
        if condition.type == "PodScheduled" and condition.status == "False":
            return f"no node takes the pod: {_sentence(condition.reason, condition.message)}"
    for each in _containers(pod):
        waiting = each.state and each.state.waiting
        if waiting and waiting.reason not in ("ContainerCreating", "PodInitializing"):
            return f"the pod waits: {_sentence(waiting.reason, waiting.message)}"
    return None


def _containers(pod: V1Pod) -> list[V1ContainerStatus]:
    if pod.status is None:
        return []
    return [*(pod.status.init_container_statuses or ()), *(pod.status.container_statuses or ())]


def _sentence(*parts: str | None) -> str:
    return ": ".join(part.strip().rstrip(".") for part in parts if part)
