"""The entry point of a driver in cluster mode. Its keeper starts it in its working folder."""

import os
import sys

from ..actors.driver_keeper import DriverStart
from ..actors.processes import die_with
from ..configs import table
from ..configs.units import comma_list
from ..errors import PySparkException
from ..rpc.frames import read_one
from ..storage.filesystems import is_remote
from .job_bundle import open_here
from .submit import run_script


def main() -> None:
    """Open the bundle, and run its script as `minispark-submit` would."""
    die_with(int(sys.argv[1]))
    start = read_one(0)
    assert isinstance(start, DriverStart)
    try:
        job = open_here(start.bundle)
    except (PySparkException, OSError) as error:
        sys.exit(f"minispark: {error}")
    settings = job.settings | start.settings
    # The script may change its folder before it makes its context.
    for key in settings.keys() & {table.PY_FILES.name, table.FILES.name, table.ARCHIVES.name}:
        paths = comma_list(settings[key])
        settings[key] = ",".join(p if is_remote(p) else os.path.abspath(p) for p in paths)
    run_script(job.script, job.arguments, settings)


if __name__ == "__main__":
    main()
