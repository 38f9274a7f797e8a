"""The entry point of an executor process."""

import os
import socket
import sys

from ..rpc.frames import read_one
from .cluster_messages import ExecutorSpec
from .processes import die_with


def main() -> None:
    """Fork the slots' template while this process has no loop and no thread; then serve."""
    spec = read_one(0)
    if not isinstance(spec, ExecutorSpec):
        return  # The application ended before this executor was needed.
    die_with(spec.parent_pid)
    orders, news = socket.socketpair(), socket.socketpair()
    template_pid = os.fork()
    if template_pid == 0:
        orders[0].close()
        news[0].close()
        from .template import run_template

        run_template(spec, orders[1], news[1])
    orders[1].close()
    news[1].close()
    from .executor import run_executor

    status = run_executor(spec, orders[0], news[0])
    orders[0].close()  # The template now kills the slots, and ends.
    os.waitpid(template_pid, 0)
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
