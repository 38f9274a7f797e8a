"""One session for each module, and ways to run a stream until it has caught up."""

import logging

import pytest

from minispark.sql import SparkSession


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    builder = SparkSession.builder.master("local[2]").config("spark.task.maxFailures", 2)
    builder = builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
    with builder.getOrCreate() as session:
        yield session


@pytest.fixture
def drain(tmp_path):
    def run(writer, checkpoint="checkpoint"):
        writer = writer.option("checkpointLocation", str(tmp_path / checkpoint))
        query = writer.trigger(availableNow=True).start()
        query.awaitTermination()
        return query

    return run


@pytest.fixture
def batches(drain):
    """The first column of each batch, sorted."""

    def run(frame, checkpoint="checkpoint"):
        seen = []
        writer = frame.writeStream.foreachBatch(
            lambda rows, _: seen.append(sorted(row[0] for row in rows.collect()))
        )
        drain(writer, checkpoint)
        return seen

    return run


@pytest.fixture
def warnings(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("minispark"), "propagate", True)
    return caplog
