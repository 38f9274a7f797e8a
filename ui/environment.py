"""The first record of an application: who runs it, on what, and with which settings."""

import os
import pwd
import sys

from ..configs import table
from ..configs.settings import Settings
from ..version import SPARK_VERSION, __version__
from .records import ApplicationStarted, Limits


def user_name() -> str:
    """The user who runs the driver. In a container that may be only a number."""
    for variable in ("SPARK_USER", "LOGNAME", "USER"):
        if name := os.environ.get(variable):
            return name
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def application_started(
    time: float, application_id: str, name: str, settings: Settings
) -> ApplicationStarted:
    """Environment variables and the script's arguments are left out, as secrets hide there."""
    system = os.uname()
    runtime = {
        "minispark": __version__,
        "Spark API": SPARK_VERSION,
        "Python": sys.version,
        "Interpreter": sys.executable,
        "Platform": f"{system.sysname} {system.release} {system.machine}",
        "Host": system.nodename,
        "Process": str(os.getpid()),
    }
    limits = Limits(
        settings[table.RETAINED_JOBS],
        settings[table.RETAINED_STAGES],
        settings[table.RETAINED_TASKS],
        settings[table.RETAINED_DEAD_EXECUTORS],
        settings[table.RETAINED_EXECUTIONS],
    )
    values, master = dict(sorted(settings.values.items())), settings[table.MASTER]
    return ApplicationStarted(
        time, application_id, name, master, user_name(), values, runtime, limits
    )
