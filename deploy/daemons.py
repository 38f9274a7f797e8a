"""Masters and workers as child processes that end with their parent."""

import json
import os
import select
import subprocess
from collections.abc import Mapping, Sequence
from typing import IO, Any

from ..actors.processes import describe_exit, python_command
from ..errors import ClusterError
from ..rpc.credential import Credential
from ..rpc.frames import frame
from ..rpc.places import Address

_START_TIMEOUT_S = 60.0
_STOP_TIMEOUT_S = 10.0


class Daemon:
    """The secret goes in on standard input, and the end of that pipe stops the daemon."""

    def __init__(
        self,
        role: str,
        arguments: Sequence[str],
        credential: Credential,
        log: IO[Any] | int,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.role = role
        self.process = subprocess.Popen(
            [*python_command(f"minispark.cli.{role}"), *arguments, "--supervised"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            start_new_session=True,
        )
        assert self.process.stdin is not None
        self.process.stdin.write(frame(credential))

    def wait_until_ready(self) -> Address:
        """Block until a master listens or a worker has registered. Returns its address."""
        output = self.process.stdout
        assert output is not None
        poll = select.poll()
        poll.register(output, select.POLLIN)
        line = os.read(output.fileno(), 4096) if poll.poll(_START_TIMEOUT_S * 1000) else b""
        if not line:
            self.process.kill()
            raise ClusterError(
                f"The {self.role} did not start: it {describe_exit(self.process.wait())}."
            )
        return Address(*json.loads(line))

    def ask_to_stop(self) -> None:
        """Begin to stop, without waiting."""
        for pipe in (self.process.stdin, self.process.stdout):
            if pipe:
                pipe.close()

    def stop(self) -> None:
        """Block until the daemon has gone."""
        self.ask_to_stop()
        try:
            self.process.wait(_STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def stop_all(daemons: Sequence[Daemon]) -> None:
    """Stop daemons side by side."""
    for daemon in daemons:
        daemon.ask_to_stop()
    for daemon in daemons:
        daemon.stop()
