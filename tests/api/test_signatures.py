"""The public classes have PySpark's members, parameters, defaults and generic types."""

import inspect
import json
import subprocess
import sys
import textwrap

import pytest
from support import ROOT

import minispark
from minispark.catalyst.functions.absent import ABSENT
from minispark.errors import PySparkException
from minispark.resultiterable import ResultIterable
from minispark.sql import functions
from minispark.statcounter import StatCounter

pytestmark = pytest.mark.shared_context

RECORDED = json.loads((ROOT / "tests/conformance/pyspark_signatures.json").read_text())
NEEDS_HADOOP = {
    "RDD.saveAsHadoopDataset",
    "RDD.saveAsHadoopFile",
    "RDD.saveAsNewAPIHadoopDataset",
    "RDD.saveAsNewAPIHadoopFile",
    "RDD.saveAsSequenceFile",
    "SparkContext.hadoopFile",
    "SparkContext.hadoopRDD",
    "SparkContext.newAPIHadoopFile",
    "SparkContext.newAPIHadoopRDD",
    "SparkContext.sequenceFile",
}
# `from_json` decodes what the JVM sends to a Python worker.
NEEDS_JVM_OR_SQL = {"BarrierTaskContext.from_json", "TaskContext.from_json", "RDD.toDF"}


def described(parameter):
    default = "<function>" if inspect.isfunction(parameter.default) else repr(parameter.default)
    given = parameter.default is not parameter.empty
    return [parameter.name, parameter.kind.name, default if given else None]


def test_every_recorded_member_exists_with_the_same_parameters(sc):
    instances = {
        "Accumulator": sc.accumulator(0),
        "Broadcast": sc.broadcast(0),
        "RDD": sc.range(1),
        "RDDBarrier": sc.range(1).barrier(),
        "ResultIterable": ResultIterable([]),
        "SparkContext": sc,
        "StatCounter": StatCounter(),
        "StorageLevel": minispark.StorageLevel.NONE,
    }
    wrong = []
    for name, members in RECORDED.items():
        instance = instances.get(name)
        kind = type(instance) if name in instances else getattr(minispark, name)
        for member, parameters in members.items():
            if f"{name}.{member}" in NEEDS_HADOOP | NEEDS_JVM_OR_SQL:
                continue
            if not hasattr(kind, member) and not hasattr(instance, member):
                wrong.append(f"{name}.{member} is missing")
            elif parameters is not None:
                ours = inspect.signature(getattr(kind, member)).parameters.values()
                if list(map(described, ours)) != parameters:
                    wrong.append(f"{name}.{member} has other parameters")
    assert wrong == []


def test_every_sql_function_has_the_same_parameters_or_is_listed_as_absent():
    recorded = json.loads((ROOT / "tests/conformance/pyspark_functions.json").read_text())
    absent = {name for names in ABSENT.values() for name in names}
    ours = {
        name: list(map(described, inspect.signature(function).parameters.values()))
        for name in functions.__all__
        if inspect.isfunction(function := getattr(functions, name))
    }
    assert set(recorded) - set(ours) == absent
    assert ours == {name: recorded[name] for name in set(recorded) - absent}


def test_what_needs_java_is_refused_by_name(sc):
    owners = {"RDD": sc.range(1), "SparkContext": sc}
    for owner, member in (name.split(".") for name in NEEDS_HADOOP):
        with pytest.raises(NotImplementedError, match=rf"{member}\(\) needs Hadoop"):
            getattr(owners[owner], member)("path")
    with pytest.raises(PySparkException, match="_jvm is a Java object"):
        sc._jvm.org  # noqa: B018
    assert not hasattr(sc._jsc, "getPersistentRDDs")


TYPED_JOB = """
    from collections.abc import Iterable
    from typing import assert_type
    from minispark import RDD, Broadcast, SparkContext

    sc = SparkContext()
    words = sc.textFile("in").flatMap(lambda line: line.split())
    counts = words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    assert_type(counts, RDD[tuple[str, int]])
    weights = sc.parallelize([("a", 0.5)])
    assert_type(counts.join(weights).collect(), list[tuple[str, tuple[int, float]]])
    assert_type(counts.leftOuterJoin(weights).values().first(), tuple[int, float | None])
    assert_type(counts.groupByKey(), RDD[tuple[str, Iterable[int]]])
    assert_type(counts.sortBy(lambda pair: -pair[1]).cache().collectAsMap(), dict[str, int])
    assert_type(sc.broadcast({"a": 1}), Broadcast[dict[str, int]])
    # In strict mode, an ignore that hides nothing is an error itself.
    counts.mapValues(lambda count: count.upper())  # type: ignore[attr-defined]
"""


@pytest.mark.slow
def test_mypy_follows_record_types_through_a_job(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "minispark").symlink_to(ROOT)
    (tmp_path / "job.py").write_text(textwrap.dedent(TYPED_JOB))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "job.py"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=110)
    assert run.stdout == "Success: no issues found in 1 source file\n"
