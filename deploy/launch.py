"""From settings to a running driver."""

from ..actors.driver_thread import DriverThread
from ..configs import table
from ..configs.settings import Settings
from ..scheduler.cluster_manager import ClusterManager
from .local import LocalManager, local_settings
from .master_url import Local, LocalCluster, parse_master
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
        case _:
            manager = StandaloneManager(settings, master)
    return DriverThread(settings, manager, name, setup, local=isinstance(master, Local))
