"""From settings to a running driver."""

from importlib.util import find_spec

from ..actors.driver_thread import DriverThread
from ..configs import table
from ..configs.settings import Settings
from ..errors import ClusterError
from ..scheduler.cluster_manager import ClusterManager
from .local import LocalManager, local_settings
from .master_url import Kubernetes, Local, LocalCluster, Ray, parse_master
from .standalone import StandaloneManager


def launch_driver(settings: Settings, name: str, setup: tuple[str, ...]) -> DriverThread:
    """Start a driver with the cluster manager that `spark.master` names."""
    manager: ClusterManager
    match master := parse_master(settings[table.MASTER]):
        case Local(cores, max_failures):
            settings = Settings(local_settings(settings.values, cores, max_failures))
            manager = LocalManager(settings, cores)
        case LocalCluster():
            from .local_cluster import LocalClusterManager

            manager = LocalClusterManager(settings, master)
        case Kubernetes() | Ray():
            manager = _fleet_manager(settings, master)
        case _:
            manager = StandaloneManager(settings, master)
    return DriverThread(settings, manager, name, setup, local=isinstance(master, Local))


def _fleet_manager(settings: Settings, master: Kubernetes | Ray) -> ClusterManager:
    from .fleet_manager import FleetManager

    extra = "ray" if isinstance(master, Ray) else "kubernetes"
    if find_spec(extra) is None:
        package = "'ray[client]'" if extra == "ray" else extra
        raise ClusterError(
            f"The master {settings[table.MASTER]} needs the package {extra}. "
            f"Run: pip install {package}"
        )
    if isinstance(master, Ray):
        from .ray_launcher import RayLauncher

        return FleetManager(settings, RayLauncher(settings, master))
    from .k8s.launcher import PodLauncher

    return FleetManager(settings, PodLauncher(settings, master))
