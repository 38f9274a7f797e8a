"""Small things about child processes that several supervisors need."""

import contextlib
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1


def describe_exit(status: int) -> str:
    """How a process ended, from an exit code or a negated signal."""
    if status >= 0:
        return f"exited with code {status}"
    names = {known.value: known.name for known in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"


def die_with(parent_pid: int) -> None:
    """Have Linux kill this process when its parent dies, even if it is frozen or spinning.

    Every child also watches a pipe to its parent, which is all that other systems have.
    """
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        os._exit(1)


def kill_group(pid: int) -> None:
    """Kill a slot and whatever its tasks have started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def python_command(module: str) -> list[str]:
    """Run a module of minispark's, with nothing in the working folder able to shadow an import."""
    return [sys.executable, "-P", "-m", module]
