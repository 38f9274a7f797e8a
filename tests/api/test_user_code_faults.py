"""Whatever user code raises or does to its process, the job ends with the cause."""

import asyncio
import ctypes
import faulthandler
import os
import pickle
import resource
import sys
import threading
from operator import add

import pytest

from minispark import SparkConf, SparkContext
from minispark.errors import HandshakeError, PySparkException, PythonException, SparkException
from minispark.rpc import handshake

pytestmark = [pytest.mark.shared_context, pytest.mark.spark_conf({"spark.task.maxFailures": "1"})]


def test_f38_stop_iteration_fails_the_task_in_every_operation(sc):
    def stop(*_):
        raise StopIteration

    pairs = sc.parallelize([(n % 2, n) for n in range(8)], 2)
    jobs = {
        "map": lambda: pairs.map(stop).collect(),
        "filter": lambda: pairs.filter(stop).count(),
        "flatMap": lambda: pairs.flatMap(stop).take(1),
        "mapValues": lambda: pairs.mapValues(stop).collect(),
        "flatMapValues": lambda: pairs.flatMapValues(stop).collect(),
        "mapPartitions": lambda: pairs.mapPartitions(stop).collect(),
        "foreach": lambda: pairs.foreach(stop),
        "foreachPartition": lambda: pairs.foreachPartition(stop),
        "reduce": lambda: pairs.reduce(stop),
        "treeReduce": lambda: pairs.treeReduce(stop),
        "fold": lambda: pairs.fold(0, stop),
        "max": lambda: pairs.max(stop),
        "top": lambda: pairs.top(2, stop),
        "groupBy": lambda: pairs.groupBy(stop).collect(),
        "reduceByKey": lambda: pairs.reduceByKey(stop).collect(),
        "combineByKey": lambda: pairs.combineByKey(stop, add, add).collect(),
        "merging combiners": lambda: pairs.combineByKey(int, add, stop).collect(),
        "partitionBy": lambda: pairs.partitionBy(2, stop).collect(),
        "sortByKey": lambda: pairs.sortByKey(keyfunc=stop).collect(),
        "sorting one partition": lambda: pairs.sortByKey(True, 1, stop).collect(),
        "cache": lambda: pairs.map(stop).cache().count(),
    }
    for name, job in jobs.items():
        with pytest.raises(PythonException) as caught:
            job()
        assert isinstance(caught.value.__cause__, StopIteration), name


@pytest.mark.parametrize("kind", [SystemExit, KeyboardInterrupt, asyncio.CancelledError])
def test_f39_an_exception_that_ends_programs_only_fails_the_task(sc, kind):
    def leave(_):
        raise kind("leaving")

    with pytest.raises(PythonException, match=f"{kind.__name__}: leaving") as caught:
        sc.range(2).map(leave).collect()
    assert type(caught.value.__cause__) is kind
    assert sc.range(4).sum() == 6


def segfault(_):
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


@pytest.mark.parametrize(
    ("die", "message"),
    [(lambda _: os._exit(0), "code 0"), (lambda _: os._exit(7), "code 7"), (segfault, "SIGSEGV")],
    ids=["exit-0", "exit-7", "segfault"],
)
def test_f39_a_dead_slot_fails_the_task_and_is_replaced(sc, die, message):
    with pytest.raises(SparkException, match=message):
        sc.range(2).map(die).collect()
    assert sc.range(2, numSlices=2).barrier().mapPartitions(list).collect() == [0, 1]


def test_f40_the_variable_that_cannot_be_pickled_is_named(sc):
    class Client:
        def __init__(self):
            self.pools = {"main": [1, threading.Lock()]}

    class Job:
        def __init__(self):
            self.client = Client()

        def enrich(self, row):
            return row

    with pytest.raises(pickle.PicklingError) as caught:
        sc.range(1).map(Job().enrich).filter(bool).collect()
    assert "The function given to map()" in str(caught.value)
    assert "captures self.client.pools['main'][1], a _thread.lock," in str(caught.value)


def test_f40_capturing_the_context_or_an_rdd_says_so(sc):
    other = sc.range(1)
    with pytest.raises(PySparkException, match=r"(?s)captures sc, a SparkContext.*on the driver"):
        other.map(lambda n: sc.range(n)).collect()
    with pytest.raises(PySparkException, match=r"(?s)captures other, an RDD.*Join with it"):
        other.map(lambda _: other.count()).collect()


def test_f40_data_that_cannot_be_pickled_is_located(sc):
    with pytest.raises(pickle.PicklingError, match=r"It holds \['lock'\], a _thread.lock"):
        sc.broadcast({"lock": threading.Lock()})
    with pytest.raises(pickle.PicklingError, match="a generator"):
        sc.parallelize([(n for n in "ab")])
    with pytest.raises(
        PythonException, match="'generator' object\n  Records are pickled"
    ) as caught:
        sc.range(1).map(lambda _: (n for n in "ab")).collect()
    assert "cloudpickle" not in str(caught.value)


def test_f40_a_value_that_fails_to_load_fails_only_its_job(sc):
    class Unloadable:
        def __reduce__(self):
            return int, ("unloadable",)

    captured = Unloadable()
    with pytest.raises(PythonException, match=r"ValueError.*unloadable"):
        sc.range(1).map(lambda _: captured).collect()
    with pytest.raises(ValueError, match="unloadable"):
        sc.range(1).map(lambda _: Unloadable()).collect()
    assert sc.range(4).sum() == 6


def test_f40_an_exception_that_cannot_travel_arrives_as_text(sc):
    class Unloadable(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} {second}")

    def needs_two(_):
        raise Unloadable("needs", "two")

    def holds_a_lock(_):
        raise ValueError("locked \udcff", threading.Lock())

    def unprintable(_):
        raise OSError("name \udcff")

    for function, text in [
        (needs_two, "needs two"),
        (holds_a_lock, "locked"),
        (unprintable, "name"),
    ]:
        with pytest.raises(PythonException, match=f"(?s)in {function.__name__}\n.*: .*{text}"):
            sc.range(1).map(function).collect()


def test_f47_another_python_version_is_refused_in_the_handshake(cluster, monkeypatch):
    monkeypatch.setattr(handshake, "VERSIONS", "minispark 0.1.0 on Python 3.9")
    with pytest.raises((HandshakeError, SparkException), match=r"Python 3\.9") as caught:
        SparkContext(conf=SparkConf().setAll(cluster.conf.items()))
    assert "Python {}.{}".format(*sys.version_info) in str(caught.value)


def test_f47_an_import_error_names_the_module_and_the_executor(sc):
    with pytest.raises(PythonException, match=r"No module named 'not_here' \(on executor \S+ at "):
        sc.range(1).map(lambda _: __import__("not_here")).collect()


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[1,1,512]"])
def test_f47_a_script_needs_no_main_guard(submit, tmp_path, master):
    script = """
        from pyspark import SparkContext
        with open("runs", "a") as file:
            file.write("run\\n")
        def double(n):
            return 2 * n
        print(SparkContext().range(4).map(double).sum())
    """
    assert submit(script, "--master", master).stdout == "12\n"
    assert (tmp_path / "runs").read_text() == "run\n"


def test_f48_a_task_finds_standard_input_empty(sc):
    assert sc.range(2).map(lambda _: sys.stdin.read()).collect() == ["", ""]


def test_f48_a_task_that_closes_stdout_does_not_silence_the_next(submit):
    script = """
        import sys
        from pyspark import SparkContext
        sc = SparkContext("local[1]")
        sc.range(1).foreach(lambda _: sys.stdout.close())
        sc.range(1).foreach(lambda _: print("next"))
    """
    run = submit(script)
    assert (run.stdout, run.stderr) == ("", "next\n")


@pytest.mark.spark_conf({"spark.master": "local[1]"})
def test_f48_a_closed_descriptor_does_not_send_later_prints_into_a_file(sc, tmp_path):
    sc.range(1).foreach(lambda _: os.close(1))
    sc.range(1).map(lambda n: print("noise") or n).saveAsTextFile(tmp_path / "out")
    assert (tmp_path / "out/part-00000").read_text() == "0\n"


@pytest.mark.parametrize("master", ["local[1]", "local-cluster[1,1,512]"])
def test_f48_far_more_output_than_a_pipe_holds_blocks_nothing(submit, master):
    script = """
        from pyspark import SparkContext
        def chatty(n):
            print("x" * (1 << 20))
            return n
        print(SparkContext().range(32).map(chatty).sum())
    """
    assert submit(script, "--master", master).stdout.splitlines()[-1] == "496"
