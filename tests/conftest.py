"""Fixtures shared by the tests. `sc` and `cluster` come from minispark's own pytest plugin."""

import os
import subprocess
import textwrap

import pytest
from hypothesis import HealthCheck, settings
from support import COMMANDS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's credential or settings."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in ("MINISPARK_CREDENTIAL", "SPARK_CONF_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def submit(tmp_path):
    """Runs the text of a script with minispark-submit, in `tmp_path`."""

    def run(script, *options, arguments=(), env=None):
        (tmp_path / "job.py").write_text(textwrap.dedent(script))
        return subprocess.run(
            [COMMANDS / "minispark-submit", *options, "job.py", *arguments],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=100,
        )

    return run
