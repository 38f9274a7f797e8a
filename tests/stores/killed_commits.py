"""Commits a table again and again, and kills each try one step later than the last.

Each try has its own table, `<place>/<step>/t`. Prints the number of tries.
"""

import itertools
import os
import signal
import sys

import fsspec.implementations.local  # noqa: F401  # Once, and not in each child.

from minispark.storage import commit, object_stores, s3

OLD = {"k=1/part-old": "old 1", "k=2/part-old": "old 2"}
NEW = {"k=2/part-new": "new 2", "k=3/part-new": "new 3"}
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "ctypes.dlsym"}


def write(path, mode, files):
    with commit.StagedOutput(path, mode) as output:
        for name, text in [*enumerate(files.values()), ("lost", "a lost attempt")]:
            with commit.staged_file(output.staging, str(name)) as file:
                file.write(text.encode())
        output.commit({final: str(name) for name, final in enumerate(files)})


def die_at(step):
    """Before the nth change to the disk or to S3."""
    steps = itertools.count()

    def count():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        if event in CHANGES or (event == "open" and "w" in str(arguments[1])):
            count()

    def counted(method):
        return lambda *arguments: (count(), method(*arguments))[1]

    sys.addaudithook(audit)
    for name in ("_sink", "publish", "delete", "delete_folder"):
        setattr(s3.S3Store, name, counted(getattr(s3.S3Store, name)))
    object_stores._PARALLEL_REQUESTS = 1


def main(place, mode, exchange):
    if exchange == "no":
        commit._exchanged = lambda *_: False
    for step in itertools.count():
        if not (child := os.fork()):
            if mode != "error":
                write(f"{place}/{step}/t", "error", OLD)
            die_at(step)
            write(f"{place}/{step}/t", mode, NEW)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != -signal.SIGKILL:
            print(step + 1)
            sys.exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
