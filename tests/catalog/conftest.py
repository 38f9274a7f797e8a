"""One application for each module, and a warehouse for each test."""

import pytest

from minispark.sql import SparkSession


@pytest.fixture(scope="module")
def application():
    with SparkSession.builder.master("local[2]").getOrCreate() as started:
        yield started.sparkContext


@pytest.fixture
def open_warehouse(application):
    def session(path, **settings):
        options = {"spark.sql.warehouse.dir": path, "spark.sql.session.timeZone": "UTC"}
        return SparkSession(application, options=options | settings)

    return session


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "wh"


@pytest.fixture
def session(open_warehouse, warehouse):
    return open_warehouse(warehouse)
