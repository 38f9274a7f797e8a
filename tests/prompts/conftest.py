import os

import pexpect
import pytest
from support import COMMANDS


@pytest.fixture
def terminal(tmp_path):
    """Starts a command on a pseudo-terminal, in `tmp_path`."""
    children = []

    def start(command, *options, kind="dumb"):
        arguments = ["--master", "local[1]", *options]
        environment = {**os.environ, "TERM": kind, "TZ": "UTC", "IPY_TEST_SIMPLE_PROMPT": "1"}
        child = pexpect.spawn(
            str(COMMANDS / command),
            arguments,
            cwd=tmp_path,
            env=environment,
            encoding="utf-8",
            timeout=60,
            dimensions=(50, 200),
        )
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)
