"""What the two interactive commands share: line editing, and their first lines."""

import atexit
import contextlib
import os
from collections.abc import Callable

from ..api.context import SparkContext
from ..version import __version__

_HISTORY_LINES = 1000


def banner(context: SparkContext, advice: str) -> str:
    """What runs where. On a terminal, the context has just printed the link to its UI."""
    return f"minispark {__version__} (Spark {context.version}) on {context.master}\n{advice}"


def edit_lines(name: str, complete: Callable[[str, int], str | None]) -> None:
    """Give `input` completion, and a history in a private file, since lines can hold passwords."""
    import readline

    readline.set_completer(complete)
    is_libedit = "libedit" in (readline.__doc__ or "")
    readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
    readline.set_history_length(_HISTORY_LINES)
    path = os.path.expanduser(f"~/.minispark/{name}-history")

    def save() -> None:
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            os.close(os.open(path, os.O_CREAT, 0o600))
            readline.write_history_file(path)

    with contextlib.suppress(OSError):
        readline.read_history_file(path)
    atexit.register(save)
