"""The forms of `spark.master`."""

import re
from typing import NamedTuple

from ..configs.machine import usable_cores
from ..configs.table import MIN_EXECUTOR_MEMORY
from ..configs.units import MIB
from ..errors import PySparkValueError
from ..rpc.places import Address

_LOCAL = re.compile(r"local(?:\[\s*(\*|[1-9]\d*)\s*(?:,\s*([1-9]\d*)\s*)?\])?")
_LOCAL_CLUSTER = re.compile(r"local-cluster\[\s*([1-9]\d*)\s*,\s*([1-9]\d*)\s*,\s*(\d+)\s*\]")
_STANDALONE = re.compile(r"spark://(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})/?")
_HOST = r"(?:\[[0-9a-fA-F:.]+\]|[\w.-]+)"
_KUBERNETES = rf"k8s://(?:(https?://)?({_HOST}(?::(\d{{1,5}}))?(?:/[\w./-]*)?))?"
_RAY = rf"ray(?:://({_HOST})(?::(\d{{1,5}}))?/?)?"
_RAY_CLIENT_PORT = 10001


class Local(NamedTuple):
    cores: int
    max_failures: int | None


class LocalCluster(NamedTuple):
    workers: int
    cores: int
    memory: int


class Kubernetes(NamedTuple):
    # The API server's URL. None is that of the kubeconfig's context, or of the driver's pod.
    server: str | None


class Ray(NamedTuple):
    # An address for Ray Client. None is the cluster that this machine is a node of.
    url: str | None


def parse_master(url: str) -> Local | LocalCluster | Address | Kubernetes | Ray:
    """What a master URL asks for."""
    if match := _LOCAL.fullmatch(url):
        cores = usable_cores() if match[1] == "*" else int(match[1] or 1)
        return Local(cores, int(match[2]) if match[2] else None)
    if match := _LOCAL_CLUSTER.fullmatch(url):
        workers, cores, memory_mib = map(int, match.groups())
        if memory_mib * MIB < MIN_EXECUTOR_MEMORY:
            raise PySparkValueError(
                f"{url}: a worker needs at least {MIN_EXECUTOR_MEMORY // MIB} MB."
            )
        return LocalCluster(workers, cores, memory_mib * MIB)
    if (match := _STANDALONE.fullmatch(url)) and int(match[3]) < 65536:
        return Address(match[1] or match[2], int(match[3]))
    if (match := re.fullmatch(_KUBERNETES, url)) and int(match[3] or 0) < 65536:
        return Kubernetes(match[2] and (match[1] or "https://") + match[2].rstrip("/"))
    if (match := re.fullmatch(_RAY, url)) and int(match[2] or 0) < 65536:
        return Ray(match[1] and f"ray://{match[1]}:{match[2] or _RAY_CLIENT_PORT}")
    raise PySparkValueError(
        f"The master {url!r} is not one that minispark knows. Use local, local[N], local[*], "
        "local-cluster[workers,cores,MB], spark://host:port, k8s://https://host:port, ray or "
        "ray://host:port."
    )
