"""Runs a partition through a program, feeding and reading it from one thread."""

import os
import selectors
import shlex
import subprocess
from collections.abc import Iterator
from typing import Any

from ...actors.processes import describe_exit
from ...errors import PySparkRuntimeError
from ...storage.sizes import batched
from .evaluation import Evaluation

_PIPE_BYTES = 64 << 10


def run_pipe(
    command: str,
    env: dict[str, str],
    check_code: bool,
    _: int,
    rows: Iterator[Any],
    evaluation: Evaluation,
) -> Iterator[str]:
    """The lines of the program's output."""
    process = subprocess.Popen(
        shlex.split(command), bufsize=0, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    def end() -> None:
        with process:
            process.kill()

    evaluation.env.on_close(end)
    lines = (
        "".join(str(row).rstrip("\n") + "\n" for row in batch)
        for batch, _ in batched(rows, _PIPE_BYTES)
    )
    rest: list[bytes] = []
    for piece in _exchange(process, map(str.encode, lines)):
        complete, newline, after = piece.rpartition(b"\n")
        if newline:
            yield from b"".join([*rest, complete]).decode().split("\n")
            rest.clear()
        rest.append(after)
    if last := b"".join(rest):
        yield last.decode()
    status = process.wait()
    # An exit code may only mean "no match", but a signal means that output is missing.
    if status < 0 or (status and check_code):
        raise PySparkRuntimeError(f"The command `{command}` {describe_exit(status)}.")


def _exchange(process: "subprocess.Popen[bytes]", pieces: Iterator[bytes]) -> Iterator[bytes]:
    assert process.stdin is not None
    assert process.stdout is not None
    os.set_blocking(process.stdin.fileno(), False)
    unsent = memoryview(b"")
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ)
        while selector.get_map():
            for ready, _ in selector.select():
                if ready.fileobj is process.stdout:
                    if output := os.read(ready.fd, _PIPE_BYTES):
                        yield output
                    else:
                        selector.unregister(process.stdout)
                    continue
                unsent = unsent or memoryview(next(pieces, b""))
                try:
                    done = not unsent
                    unsent = unsent[os.write(ready.fd, unsent) :]
                except BlockingIOError:
                    continue
                except BrokenPipeError:  # Like `head`, it has read all that it wants.
                    done = True
                if done:
                    selector.unregister(process.stdin)
                    process.stdin.close()
