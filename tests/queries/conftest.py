import pytest
from query_support import Feed

from minispark.sql import SparkSession


@pytest.fixture(scope="module")
def application():
    with SparkSession.builder.master("local[2]").getOrCreate() as started:
        yield started


@pytest.fixture
def session(application):
    own = application.newSession()
    own.conf.set("spark.sql.session.timeZone", "UTC")
    yield own
    for query in own.streams.active:
        query.stop()


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path / "in")
