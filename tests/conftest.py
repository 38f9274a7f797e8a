"""Fixtures shared by the tests. `sc` and `cluster` come from minispark's own pytest plugin."""

import os
import signal
import subprocess
import textwrap

import pytest
from hypothesis import HealthCheck, settings
from support import COMMANDS

from minispark import SparkConf, SparkContext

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


def pytest_configure(config):
    # A script's `&` starts us with Ctrl-C ignored, and each process of a test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "shared_context: neighbours with equal settings share `sc`")


def _sharing(test):
    """The module and the settings of a test that can share its context, or else None."""
    if not (test and test.get_closest_marker("shared_context")):
        return None
    if "sc" not in test.fixturenames or "cluster" in test.fixturenames:
        return None
    nearest_last = reversed(list(test.iter_markers("spark_conf")))
    return test.module, dict(pair for mark in nearest_last for pair in mark.args[0].items())


@pytest.fixture
def sc(request):
    """The plugin's, unless it is shared. A new one costs up to a second, most of it imports."""
    if sharing := _sharing(request.node):
        return SparkContext.getOrCreate(
            SparkConf().setMaster("local[2]").setAll(sharing[1].items())
        )
    return request.getfixturevalue("sc")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    try:
        return (yield)
    finally:
        sharing, context = _sharing(item), SparkContext._active_spark_context
        if context and sharing and sharing != _sharing(nextitem):
            context.stop()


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
