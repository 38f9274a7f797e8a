"""One session for each module of tests."""

import pytest

from minispark.sql import SparkSession


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2]").getOrCreate() as started:
        yield started
