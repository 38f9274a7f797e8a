"""The pytest plugin: `--minispark`, and the `sc`, `spark` and `cluster` fixtures."""

import sys
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..api.context import SparkContext
    from ..sql import SparkSession
    from .cluster import ChaosCluster


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declare `--minispark`."""
    parser.addoption(
        "--minispark", action="store_true", help="make `import pyspark` give minispark"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Put the alias in place before any conftest.py is imported."""
    if early_config.known_args_namespace.minispark:
        from ..api import alias

        alias.install_everywhere()


def pytest_collection_finish(session: pytest.Session) -> None:
    """Send what test modules define to tasks by value: pytest's names need not be importable."""
    if session.config.getoption("minispark"):
        import cloudpickle

        plugins = session.config.pluginmanager.list_name_plugin()
        modules: Iterable[object] = {
            *[getattr(item, "module", None) for item in session.items],
            *[plugin for name, plugin in plugins if name.endswith("conftest.py")],
        }
        for module in modules:
            if isinstance(module, ModuleType) and module.__name__ in sys.modules:
                cloudpickle.register_pickle_by_value(module)


def pytest_configure(config: pytest.Config) -> None:
    """Declare the markers that configure the fixtures."""
    config.addinivalue_line(
        "markers", "spark_conf(settings): settings for the sc, spark or cluster fixture"
    )
    config.addinivalue_line("markers", "cluster(workers, cores, memory, seed): the cluster's shape")


def _settings(request: pytest.FixtureRequest) -> dict[str, str]:
    nearest_last = reversed(list(request.node.iter_markers("spark_conf")))
    return {key: value for marker in nearest_last for key, value in marker.args[0].items()}


@pytest.fixture
def cluster(request: pytest.FixtureRequest) -> "Iterator[ChaosCluster]":
    """A real master and two workers, checked for leftovers when the test ends."""
    from .cluster import ChaosCluster

    shape = request.node.get_closest_marker("cluster")
    with ChaosCluster(conf=_settings(request), **(shape.kwargs if shape else {})) as started:
        yield started


@pytest.fixture
def sc(request: pytest.FixtureRequest) -> "Iterator[SparkContext]":
    """A new SparkContext on `local[2]`, or the cluster's if the test has that fixture too."""
    from ..api.conf import SparkConf
    from ..api.context import SparkContext

    if "cluster" in request.fixturenames:
        yield request.getfixturevalue("cluster").context
        return
    with SparkContext(
        conf=SparkConf().setMaster("local[2]").setAll(_settings(request).items())
    ) as context:
        yield context


@pytest.fixture
def spark(sc: "SparkContext") -> "SparkSession":
    """A SparkSession on the context of `sc`, which ends with it."""
    from ..sql import SparkSession

    return SparkSession(sc)
