"""Applications and daemons that come and go."""

import signal

import psutil
import pytest
from support import wait_for

from minispark import SparkConf, SparkContext

# Each task says that it runs, and then waits for the file `go`.
GATED = """
def gated(n):
    open(f"running-{n}", "a").write("x")
    while not os.path.exists("go"):
        time.sleep(0.01)
    return n % 2, n
print(sorted(sc.parallelize(range(4), 4).map(gated).reduceByKey(max).collect()))
"""
ANSWER = "[(0, 2), (1, 3)]"

# The first attempt starts a child of its own, and holds the GIL for good.
STUCK = """
import subprocess
def stuck(n):
    if not os.path.exists("pids"):
        child = subprocess.Popen(["sleep", "600"])
        with open("draft", "w") as file:
            print(os.getpid(), child.pid, file=file)
        os.rename("draft", "pids")
        sum(range(10**14))
    return n
print(sc.parallelize([7], 1).map(stuck).collect())
"""


def running(shell, count=1):
    wait_for(lambda: len(list(shell.folder.glob("running-*"))) >= count)


def gone(*processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(ended, processes)))


def test_an_application_waits_in_the_queue_and_says_why(shell):
    master = shell.master()
    first = shell.submit(master.url, "print(sc.range(5).sum()); input()")
    first.printed("Waiting for cores: the cluster has no workers")
    shell.worker(master)
    first.printed("10\n")
    second = shell.submit(master.url, "print(sc.range(4).sum())")
    second.printed("Waiting for cores: other applications hold the workers")
    first.go_on()
    assert second.output() == ["6"]


@pytest.mark.slow
def test_f55_applications_that_start_at_once_share_nothing(shell):
    master = shell.master()
    shell.worker(master, cores=2)
    script = """
        from pyspark import SparkFiles
        where = sc.range(1).map(lambda _: SparkFiles.getRootDirectory()).first()
        print(sc.applicationId, SparkFiles.getRootDirectory(), where, "up")
        input()
    """
    urls = [master.url, master.url, "local[1]", "local[1]"]
    jobs = [shell.submit(url, script, "--total-executor-cores=1") for url in urls]
    for job in jobs:
        job.printed(" up\n")
    assert len({word for job in jobs for word in job.out.split()[:3]}) == 12


def test_f55_a_jump_of_the_wall_clock_loses_nobody(shell):
    script = """
        import itertools
        days = itertools.count(time.time(), 86400)
        time.time = lambda: next(days)
        print(sc.range(2).map(lambda n: time.sleep(0.5) or n).collect())
    """
    job = shell.submit("local[2]", script)
    assert (job.output(), job.err) == (["[0, 1]"], "")


def test_f54_a_running_job_survives_a_restart_of_the_master(shell):
    master = shell.master()
    worker = shell.worker(master)
    job = shell.submit(master.url, GATED + "input()\nprint(sc.range(4).sum())")
    running(shell)
    master.process.kill()
    job.printed("Lost the master")
    master = shell.master(port=master.port)
    master.logged("worker registered")
    master.logged("application registered")
    (shell.folder / "go").touch()
    job.printed(ANSWER)
    assert [path.read_text() for path in shell.folder.glob("running-*")] == ["x"] * 4
    assert len(worker.events("launching executor")) == 1
    # The new master knows the application well enough to replace its executor.
    for child in psutil.Process(worker.process.pid).children():
        if "minispark.actors.executor_main" in child.cmdline():
            child.kill()
    worker.logged("launching executor", 2)
    job.go_on()
    assert job.output() == [ANSWER, "6"]


def test_f54_a_shuffle_resumes_when_all_workers_leave_and_another_joins(shell):
    master = shell.master()
    worker = shell.worker(master)
    script = """
        sums = sc.range(100, numSlices=4).map(lambda n: (n % 2, n)).reduceByKey(max)
        print(sums.count())
        input()
        print(sorted(sums.collect()))
    """
    job = shell.submit(master.url, script)
    job.printed("2\n")
    worker.process.kill()
    job.go_on()
    job.printed("the cluster has no workers")
    shell.worker(master)
    assert job.output() == ["2", "[(0, 98), (1, 99)]"]


def test_sigterm_lets_running_tasks_finish_and_starts_no_more(shell):
    master = shell.master()
    worker = shell.worker(master)
    job = shell.submit(master.url, GATED.replace(".reduceByKey(max)", ""))
    running(shell)
    worker.process.terminate()
    worker.logged("stopping when running tasks have finished")
    shell.worker(master)
    running(shell, 2)
    assert worker.process.poll() is None
    (shell.folder / "go").touch()
    assert worker.wait() == 0
    assert (job.output(), job.err) == (["[(0, 0), (0, 2), (1, 1), (1, 3)]"], "")
    assert [path.read_text() for path in shell.folder.glob("running-*")] == ["x"] * 4


@pytest.mark.parametrize("grace", ["200ms", "1h"])
def test_a_stopping_worker_gives_up_after_its_grace_or_a_second_sigterm(shell, grace):
    master = shell.master()
    worker = shell.worker(master, "--grace", grace, "--work-dir", "work")
    shell.submit(master.url, GATED)
    running(shell)
    family = psutil.Process(worker.process.pid).children(recursive=True)
    worker.process.terminate()
    worker.logged("stopping when running tasks have finished")
    if grace == "1h":
        worker.process.terminate()
    assert worker.wait() == 0
    gone(*family)
    assert not list((shell.folder / "work").iterdir())


@pytest.mark.parametrize(
    ("url", "victim"),
    [
        *[("local[1]", victim) for victim in ("driver", "executor", "template")],
        ("local-cluster[1,1,256]", "driver"),
        *[("standalone", victim) for victim in ("driver", "worker", "executor")],
    ],
)
def test_f51_sigkill_leaves_no_process_or_file_and_frees_the_cores(shell, url, victim):
    daemons = []
    if url == "standalone":
        daemons.append(master := shell.master())
        daemons.append(shell.worker(master))
        url = master.url
    job = shell.submit(url, STUCK)
    job.until((shell.folder / "pids").exists)
    slot, child = (psutil.Process(int(pid)) for pid in (shell.folder / "pids").read_text().split())
    template, executor, worker = slot.parents()[:3]
    driver = job.process
    {"driver": driver, "worker": worker, "executor": executor, "template": template}[victim].kill()
    gone(slot, child, template, executor)
    if victim == "worker":
        daemons.append(shell.worker(master))
    if victim != "driver":
        assert job.output() == ["[7]"]
    elif daemons:
        assert shell.submit(url, "print(sc.range(4).sum())").output() == ["6"]
    wait_for(lambda: not list(shell.scratch.iterdir()))
    for daemon in daemons:
        daemon.process.terminate()
    assert shell.leftovers() == []


def test_f51_a_forked_child_of_a_dead_driver_holds_no_cores(shell):
    master = shell.master()
    worker = shell.worker(master)
    script = """
        print(sc.range(4).sum())
        if os.fork() == 0:
            print("forked")
            time.sleep(600)
        input()
    """
    job = shell.submit(master.url, script)
    job.printed("forked")
    job.process.kill()
    master.logged("application ended")
    worker.logged("executor exited")


@pytest.mark.slow
def test_executors_that_cannot_start_fail_the_job_and_spare_the_worker(shell):
    master = shell.master()
    shell.worker(master)
    job = shell.submit(master.url, "sc.range(4).sum()", "-c=spark.executorEnv.PYTHONHOME=/none")
    assert job.wait() == 1
    assert "executors fail to start" in job.err
    assert "PYTHONHOME" in job.err
    script = r"""
        sc.stop()
        SparkContext(environment={"HALF": "\ud800"}).range(4).sum()
    """
    job = shell.submit(master.url, script)
    assert job.wait() == 1
    assert "executors fail to start" in job.err
    assert shell.submit(master.url, "print(sc.range(4).sum())").output() == ["6"]


@pytest.mark.slow
def test_a_worker_that_failed_to_start_executors_is_tried_again(shell):
    master = shell.master()
    shell.worker(master, "--work-dir", "work")
    work = shell.folder / "work"
    work.rmdir()
    work.touch()
    job = shell.submit(master.url, "input()\nprint(sc.range(4).sum())")
    master.logged("executor exited", 4)
    work.unlink()
    wait_for(lambda: list(work.glob("*/*.log")))
    job.go_on()
    assert job.output() == ["6"]


def test_f50_a_frozen_executor_is_replaced_and_never_heard_again(shell):
    master = shell.master()
    worker = shell.worker(master)
    job = shell.submit(master.url, GATED, "-c=spark.network.timeout=2s")
    running(shell)
    daemon = psutil.Process(worker.process.pid)
    (executor,) = [child for child in daemon.children() if child.children()]
    # With its worker frozen too, nobody can kill it before it is continued.
    daemon.suspend()
    executor.suspend()
    job.printed("silent for more than 2s")
    (shell.folder / "go").touch()
    executor.resume()
    gone(executor)
    daemon.resume()
    assert job.output() == [ANSWER]
    ids = [event["executor"] for event in worker.events("launching executor")]
    assert len(ids) == len(set(ids)) >= 2


@pytest.mark.slow
def test_f50_an_executor_that_freezes_on_its_way_up_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr("minispark.actors.app_host._BUSY_DRIVER_S", 0)
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal\n"
        "os.rename(__file__, __file__ + '.used')\n"
        "os.kill(os.getpid(), signal.SIGSTOP)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with SparkContext("local[1]", conf=SparkConf().set("spark.network.timeout", "3s")) as sc:
        assert sc.range(4).sum() == 6
    assert (tmp_path / "sitecustomize.py.used").exists()


HOLD_GIL = "import ctypes\nhold_gil = lambda: ctypes.PyDLL(None).sleep(4)\n"


@pytest.mark.slow
@pytest.mark.parametrize("url", ["local[1]", "local-cluster[1,1,256]"])
@pytest.mark.parametrize(
    "script",
    [
        "print(sc.parallelize([6], 1).map(lambda n: hold_gil() + n).sum())",
        "hold_gil()\nsc.range(4).sum()\nhold_gil()\nprint(sc.range(4).sum())",
    ],
    ids=["task", "driver"],
)
def test_f49_holding_the_gil_past_the_timeout_loses_nobody(shell, url, script):
    job = shell.submit(url, HOLD_GIL + script, "-c=spark.network.timeout=2s")
    assert (job.output(), job.err) == (["6"], "")


@pytest.mark.slow
def test_f49_a_worker_that_joins_waits_for_a_busy_driver(shell):
    master = shell.master()
    script = "print('up')\ninput()\nprint(sc.range(4).sum())"
    job = shell.submit(master.url, script, "-c=spark.network.timeout=2s")
    job.printed("up")
    job.process.send_signal(signal.SIGSTOP)
    worker = shell.worker(master)
    worker.logged("launching executor")
    with pytest.raises(AssertionError, match="never came to hold"):
        wait_for(lambda: worker.events("executor exited"), timeout_s=3)
    job.process.send_signal(signal.SIGCONT)
    job.go_on()
    assert job.output() == ["up", "6"]
