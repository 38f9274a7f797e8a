"""What the master's and the worker's commands share."""

import argparse
import asyncio
import contextlib
import json
import os
import resource
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import uvloop

from ..errors import PySparkException
from ..rpc.credential import PATH_VARIABLE, Credential
from ..rpc.frames import read_one
from ..rpc.places import Address

T = TypeVar("T")

_OPEN_FILES = 10240


def daemon_parser(role: str, description: str) -> argparse.ArgumentParser:
    """A parser with the options that every daemon has."""
    parser = argparse.ArgumentParser(prog=f"minispark-{role}", description=description)
    parser.add_argument(
        "--credential",
        metavar="FILE",
        help=f"the cluster's credential (default: ${PATH_VARIABLE} or ~/.minispark/credential)",
    )
    # The daemon is a child of a driver or a test: see deploy/daemons.py.
    parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)
    return parser


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """The parser of a setting's value as the type of an option."""

    def parse_option(text: str) -> T:
        try:
            return parse(text)
        except ValueError as expected:
            raise argparse.ArgumentTypeError(f"{text!r} is not {expected}") from None

    return parse_option


def credential_from_parent() -> Credential:
    """The secret that a supervising process sends."""
    credential = read_one(0)
    if not isinstance(credential, Credential):
        sys.exit(1)
    return credential


def report_ready(address: Address) -> None:
    """Tell a supervising process where this daemon listens."""
    os.write(1, json.dumps([address.host, address.port]).encode())


def on_stop_request(supervised: bool, stop: Callable[[bool], None]) -> None:
    """Call `stop`, with whether there is time for grace: only the first SIGTERM gives any."""
    loop = asyncio.get_running_loop()

    def terminate() -> None:
        loop.add_signal_handler(signal.SIGTERM, stop, False)
        stop(True)

    def parent_gone() -> None:
        loop.remove_reader(0)
        stop(False)

    loop.add_signal_handler(signal.SIGTERM, terminate)
    loop.add_signal_handler(signal.SIGINT, stop, False)
    if supervised:
        loop.add_reader(0, parent_gone)


def run_daemon(role: str, serve: Coroutine[Any, Any, None]) -> None:
    """Run a daemon, and end with one line if it cannot run."""
    _allow_many_connections()
    try:
        uvloop.run(serve)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (PySparkException, OSError) as error:
        sys.exit(f"minispark-{role}: {error}")


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
