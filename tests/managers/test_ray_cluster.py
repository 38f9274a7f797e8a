"""`ray` and `ray://` on a real cluster of two nodes on loopback. Every driver is a process."""

import contextlib
import importlib.util
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import psutil
import pytest
import ray_node
from support import COMMANDS, ROOT, wait_for

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(600),
    pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the extra `ray`"),
]

JOBS = sorted((ROOT / "tests/conformance/rdd").glob("*.py"))
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
PRELUDE = """
import os, time, ray
from operator import add
from support import wait_for
from pyspark import SparkConf, SparkContext

def context(master="ray", **settings):
    pairs = [("spark." + name.replace("_", "."), value) for name, value in settings.items()]
    return SparkContext(master, conf=SparkConf().setAll(pairs))

def nodes_of_tasks(sc, count):
    tasks = sc.parallelize(range(count), count).barrier()
    return sorted(tasks.mapPartitions(lambda _: [os.environ["NODE"]]).collect())

def free_cores():
    return ray.available_resources().get("CPU", 0)
"""


def kill_tree(process):
    """End a process that a test has started, with all that it has started in turn."""
    with contextlib.suppress(psutil.NoSuchProcess):
        first = psutil.Process(process.pid)
        for each in (first, *first.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
    process.communicate()


class RayCluster:
    def __init__(self, folder):
        self.folder = folder
        self.nodes = {}
        self.environment = {
            **os.environ,
            **ray_node.ENVIRONMENT,
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "HOME": folder,
            "TMPDIR": folder,
            "TZ": "UTC",
            "no_proxy": "*",
            "PYTHONPATH": os.pathsep.join(
                filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")])
            ),
        }
        self.environment.pop("RAY_ADDRESS", None)

    def add_node(self, name):
        head = [self.environment["RAY_ADDRESS"]] if self.nodes else []
        command = [sys.executable, "-P", ray_node.__file__, f"{self.folder}/ray", *head]
        node = subprocess.Popen(command, env=self.environment | {"NODE": name}, **PIPES)
        self.nodes[name] = node
        self.environment["RAY_ADDRESS"] = node.stdout.readline().strip()
        assert self.environment["RAY_ADDRESS"].startswith("127.0.0.1:")

    def executors(self):
        found = []
        for node in self.nodes.values():
            for process in psutil.Process(node.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    found += [process] * ("minispark.cli.executor" in process.cmdline())
        return found

    @contextlib.contextmanager
    def driver(self, script, folder):
        (folder / "job.py").write_text(PRELUDE + textwrap.dedent(script))
        command = [COMMANDS / "minispark-submit", "job.py"]
        process = subprocess.Popen(command, cwd=folder, env=self.environment, **PIPES)
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process)

    def run(self, script, folder):
        with self.driver(script, folder) as process:
            lines = process.communicate()[0].splitlines()
            assert process.returncode == 0
            return lines


@pytest.fixture(scope="module")
def ray_cluster():
    # Ray's sockets need a short path.
    cluster = RayCluster(tempfile.mkdtemp(prefix="r", dir="/tmp"))
    try:
        cluster.add_node("first")
        cluster.add_node("second")
        yield cluster
    finally:
        for node in cluster.nodes.values():
            kill_tree(node)
        shutil.rmtree(cluster.folder, ignore_errors=True)


def conformance_jobs_print_what_spark_printed(cluster, folder):
    for job in JOBS:
        (folder / job.stem).mkdir()
        run = subprocess.run(
            [COMMANDS / "minispark-submit", "--master", "ray", job],
            cwd=folder / job.stem,
            env=cluster.environment,
            capture_output=True,
            text=True,
        )
        expected = job.with_suffix(".out").read_text()
        assert (job.stem, run.returncode, run.stderr, run.stdout) == (job.stem, 0, "", expected)


def executors_keep_to_rays_resources_and_give_them_back(cluster, folder):
    script = """
        ray.init("auto", logging_level="ERROR")
        with context(executor_cores=2, executor_instances=3) as sc:
            print(nodes_of_tasks(sc, 4), free_cores())
            print(sc.parallelize([1]).map(lambda _: os.environ["OMP_NUM_THREADS"]).collect())
        wait_for(lambda: free_cores() == 4)

        with context(
            dynamicAllocation_enabled=True,
            dynamicAllocation_executorIdleTimeout="300ms",
            dynamicAllocation_maxExecutors=1,
            ray_executor_resources='{"second": 1}',
        ) as sc:
            print(free_cores(), sc.parallelize([1]).map(lambda _: os.environ["NODE"]).collect())
            wait_for(lambda: free_cores() == 4)
    """
    assert cluster.run(script, folder) == [
        "['first', 'first', 'second', 'second'] 0",
        "['1']",
        "4.0 ['second']",
    ]


def f7_a_job_with_no_executor_fails_with_the_reason(cluster, folder):
    script = """
        ray.init("auto", logging_level="ERROR")
        for settings in (
            {"executor_cores": 3, "ray_allocation_executor_timeout": "4s"},
            {"executor_instances": 1, "executorEnv_PYTHONHOME": "/nowhere"},
        ):
            with context(**settings) as sc:
                try:
                    sc.parallelize([1]).count()
                except Exception as error:
                    print(repr(str(error)))
    """
    too_large, broken = cluster.run(script, folder)
    assert "no Ray node is large enough for 3 cores" in too_large
    assert "executors fail to start" in broken
    assert "encodings" in broken


def executors_die_with_their_driver(cluster, folder):
    script = """
        print(nodes_of_tasks(context(), 2), flush=True)
        input()
    """
    with cluster.driver(script, folder) as driver:
        assert driver.stdout.readline()
        assert len(cluster.executors()) == 2
        driver.kill()
        driver.communicate()
    wait_for(lambda: not cluster.executors())
    wait_for(lambda: not list(Path(cluster.folder).glob("minispark-*")))


def a_job_runs_through_ray_client(cluster, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [
            *(sys.executable, "-P", "-m", "ray.util.client.server", "--mode=legacy"),
            *("--host=127.0.0.1", f"--port={port}"),
            f"--address={cluster.environment['RAY_ADDRESS']}",
        ],
        env=cluster.environment,
    )
    script = f"""
        with context("ray://127.0.0.1:{port}") as sc:
            totals = sc.parallelize(range(8), 4).keyBy(lambda n: n % 2).reduceByKey(add)
            print(sorted(totals.collect()))
        ray.init("ray://127.0.0.1:{port}", logging_level="ERROR")
        with context(executor_instances=1) as sc:
            print(sc.parallelize(range(4)).sum())
        print(ray.is_initialized())
    """
    try:
        wait_for(psutil.Process(server.pid).net_connections)
        assert cluster.run(script, folder) == ["[(0, 12), (1, 16)]", "6", "True"]
    finally:
        kill_tree(server)


def a_job_survives_the_loss_of_a_node(cluster, folder):
    script = f"""
        def slowly(pair):
            open({str(folder)!r} + "/at-" + os.environ["NODE"], "w").close()
            wait_for(lambda: os.path.exists({str(folder / "gate")!r}), 100)
            return pair

        with context(executor_instances=2) as sc:
            assert nodes_of_tasks(sc, 2) == ["first", "second"]
            totals = sc.parallelize(range(800), 8).keyBy(lambda n: n % 4).reduceByKey(add, 4)
            print(sorted(totals.map(slowly).collect()))
            print(nodes_of_tasks(sc, 2))
    """
    with cluster.driver(script, folder) as driver:
        wait_for(lambda: (folder / "at-second").exists() or driver.poll() is not None, 100)
        kill_tree(cluster.nodes.pop("second"))
        (folder / "gate").touch()
        assert driver.communicate()[0].splitlines() == [
            "[(0, 79600), (1, 79800), (2, 80000), (3, 80200)]",
            "['first', 'first']",
        ]


def test_jobs_on_one_cluster_of_two_nodes(ray_cluster, tmp_path, subtests):
    # One test, so that a parallel run starts Ray once, and the node is lost last.
    for check in (
        conformance_jobs_print_what_spark_printed,
        executors_keep_to_rays_resources_and_give_them_back,
        f7_a_job_with_no_executor_fails_with_the_reason,
        executors_die_with_their_driver,
        a_job_runs_through_ray_client,
        a_job_survives_the_loss_of_a_node,
    ):
        with subtests.test(check.__name__):
            (tmp_path / check.__name__).mkdir()
            check(ray_cluster, tmp_path / check.__name__)
