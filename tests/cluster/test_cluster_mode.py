"""`--deploy-mode cluster` on real daemons."""

import contextlib
import dataclasses
import io
import os
import shutil
import signal
import socket
import sys
import tarfile
import textwrap
import threading
import zipfile
from pathlib import Path

import psutil
import pytest
from support import wait_for

from minispark.actors import driver_files
from minispark.actors.bundles import MAX_BUNDLE_BYTES, BundleChunk, NextChunk, Refused, upload
from minispark.actors.cluster_messages import Allotment, Heartbeat, RegisterWorker
from minispark.actors.driver_messages import (
    ENDED,
    KEPT_DRIVERS,
    AskDriver,
    BundleWanted,
    DriverReport,
    DriverSpec,
    DriverStatus,
    LaunchDriver,
    Leases,
    NoSuchDriver,
    RenewLeases,
    StopDriver,
    SubmitDriver,
    first_status,
)
from minispark.actors.log_files import MAX_LOG_BYTES, fetch_log
from minispark.actors.placement import DRIVERS
from minispark.errors import ClusterError
from minispark.rpc.channel import Channel
from minispark.rpc.credential import credential_path, load_credential
from minispark.rpc.places import Address

WAIT = "--conf=spark.standalone.submit.waitAppCompletion=true"

# Holds a lock for as long as it or its child lives, so a second copy would notice the first.
GUARDED = """
    import fcntl, os, subprocess, sys, time
    folder = sys.argv[1]
    lock = open(f"{folder}/lock", "w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        open(f"{folder}/two-at-once", "w")
    subprocess.Popen(["sleep", "600"], pass_fds=[lock.fileno()])
    print("guarding")
    open(f"{folder}/up-{os.getpid()}", "w")
    while not os.path.exists(f"{folder}/finish"):
        time.sleep(0.02)
"""


class Cluster:
    def __init__(self, shell, *options):
        self.shell, self._options = shell, options
        self.master = shell.master(*options)
        self.credential = load_credential(credential_path(None))
        self.workers = {}

    def add_worker(self, *options, cores=2, url=None):
        worker = self.shell.start("minispark-worker", url or self.master.url, "-c", cores, *options)
        self.workers[worker.logged("registered")["worker"]] = worker
        return worker

    def restart_master(self):
        self.master.process.kill()
        self.master.wait()
        self.master = self.shell.master(*self._options, port=self.master.port)

    def command(self, *words):
        return self.shell.start("minispark-submit", "--master", self.master.url, *words)

    def start(self, script, *options, arguments=()):
        (self.shell.folder / "job.py").write_text(textwrap.dedent(script))
        return self.command("--deploy-mode", "cluster", *options, "job.py", *arguments)

    def submit(self, script, *options):
        (driver,) = self.start(script, *options, arguments=[self.shell.folder]).output()
        return driver

    def channel(self):
        address = Address("127.0.0.1", self.master.port)
        return contextlib.closing(Channel.connect(address, self.credential, 30))

    def ask(self, driver, kill=False):
        with self.channel() as channel:
            return channel.call(AskDriver(driver, kill), object)

    def until(self, driver, state, starts=0):
        with self.channel() as channel:

            def reached():
                status = channel.call(AskDriver(driver, False), object)
                if isinstance(status, DriverStatus) and status.state == state:
                    return status.starts >= starts and status
                assert getattr(status, "state", None) not in ENDED, status
                return None

            return wait_for(reached, 60)

    def guarding(self, driver, starts=1):
        """The status of a GUARDED driver, once it has its lock."""
        status = self.until(driver, "RUNNING", starts)
        wait_for((self.shell.folder / f"up-{status.pid}").exists)
        return status

    def finish(self, driver):
        (self.shell.folder / "finish").touch()
        status = self.until(driver, "FINISHED")
        assert not (self.shell.folder / "two-at-once").exists()
        return status

    def printed(self, flag, driver):
        return dict(line.split(": ", 1) for line in self.command(flag, driver).output())

    def logs(self, driver):
        return self.command("--logs", driver).output()

    def stop(self):
        """Stop the daemons, and return what outlives them."""
        for daemon in (*self.workers.values(), self.master):
            daemon.process.send_signal(signal.SIGINT)
            daemon.wait()
        return self.shell.leftovers()


@pytest.fixture
def site(shell):
    return Cluster(shell)


@pytest.fixture
def hasty(shell):
    """A master that soon gives up on a worker."""
    return Cluster(shell, "--worker-timeout=4s")


def is_dead(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_a_job_and_its_files_travel_and_outlive_the_submitter(site, tmp_path):
    sources = {
        "app/package/__init__.py": "WORD = 'beside'",
        "lib/extra.py": "WORD = 'extra'",
        "lib/large.bin": "x" * 3_000_000,
        "my.conf": "spark.my.password hunter2",
        "app/job.py": """
            import os, sys, extra, package, zipped
            from pathlib import Path
            from pyspark import SparkContext, SparkFiles
            sc = SparkContext()
            def words(_):
                found = [Path(SparkFiles.get(n)).read_text() for n in ("large.bin", "data/a.txt")]
                return package.WORD, extra.WORD, zipped.WORD, len(found[0]), found[1]
            print(*sc.range(1).map(words).first())
            print(Path("data/a.txt").read_text(), sys.argv[1:], sc.appName, file=sys.stderr)
            print(*map(sc.getConf().get, ["spark.submit.deployMode", "spark.my.password"]))
        """,
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))
    for name, member, text in [("deps", "zipped.py", "WORD = 'zipped'"), ("a", "a.txt", "packed")]:
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr(member, text)
    options = "--deploy-mode cluster --name nightly --properties-file my.conf --archives a.zip#data"
    options += " --py-files lib/extra.py,deps.zip --files lib/large.bin app/job.py --kill é"
    submitter = site.command(*options.split())
    (driver,) = submitter.output()
    assert submitter.err == f"minispark-submit: {driver} is waiting: the cluster has no workers.\n"
    for name in (*sources, "deps.zip", "a.zip"):
        (tmp_path / name).unlink()

    site.add_worker()
    site.until(driver, "FINISHED")
    assert site.logs(driver) == [
        "beside extra zipped 3000000 packed",
        "packed ['--kill', 'é'] nightly",
        "cluster hunter2",
    ]
    status = site.printed("--status", driver)
    assert (status["name"], status["state"], status["exit status"]) == ("nightly", "FINISHED", "0")
    kept = lambda: [path.name for path in site.shell.scratch.rglob("*") if path.is_file()]  # noqa: E731
    wait_for(lambda: kept() == [f"{driver}.log"])
    assert site.stop() == []


def test_waiting_gives_the_exit_status_and_what_the_script_wrote_is_kept(site):
    site.add_worker()
    script = "import sys; open('result.txt', 'w').write('42'); sys.exit(7)"
    waiter = site.start(script, WAIT)
    assert waiter.wait() == 7
    assert "is FAILED: it exited with code 7; the files that it wrote are kept in" in waiter.err
    folder = Path(waiter.err.rpartition("kept in ")[2].partition(" on its worker")[0])
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"result.txt": "42"}
    shutil.rmtree(folder)
    assert site.stop() == []


def test_f62_kill_ends_a_supervised_driver_for_good_and_no_secret_shows(site, tmp_path):
    worker = site.add_worker()
    (tmp_path / "my.conf").write_text("spark.my.password hunter2")
    driver = site.submit(GUARDED, "--supervise", "--properties-file", "my.conf")
    pid = site.guarding(driver).pid
    seen = [str((each.cmdline(), each.environ())) for each in site.shell.processes()]
    for secret in ("hunter2", site.credential.secret.hex()):
        assert secret not in "".join([*seen, worker.err, site.master.err])
    status = site.printed("--kill", driver)
    assert (status["state"], status["exit status"], status["starts"]) == ("KILLED", "143", "1")
    assert is_dead(pid)
    assert site.stop() == []


def test_supervise_restarts_a_killed_driver_with_back_off(site):
    worker = site.add_worker()
    driver = site.submit(GUARDED, "--supervise")
    os.kill(site.guarding(driver).pid, signal.SIGKILL)
    psutil.Process(site.guarding(driver, 2).pid).parent().kill()  # Its keeper.
    site.guarding(driver, 3)
    assert site.finish(driver).starts == 3
    killed = f"minispark: {driver}: it was killed by SIGKILL, and starts again in"
    assert site.logs(driver) == [
        "guarding",
        f"{killed} 1s.",
        "guarding",
        f"{killed} 2s.",
        "guarding",
    ]
    assert "Traceback" not in worker.err
    assert site.stop() == []


@pytest.mark.slow
def test_supervise_follows_a_lost_worker_even_after_a_restart_of_the_master(site):
    first = site.add_worker()
    driver = site.submit(GUARDED, "--supervise")
    pid = site.guarding(driver).pid
    site.restart_master()
    assert site.guarding(driver).pid == pid
    site.master.logged("driver's files recovered")
    second = site.add_worker()
    first.process.kill()
    assert site.workers[site.guarding(driver, 2).worker] is second
    third = site.add_worker()
    second.process.terminate()
    assert site.workers[site.guarding(driver, 3).worker] is third
    assert second.wait() == 0
    site.finish(driver)
    assert site.stop() == []


def test_an_unsupervised_driver_survives_the_master_and_dies_with_its_worker(site):
    worker = site.add_worker()
    done = site.submit("raise SystemExit(3)")
    site.until(done, "FAILED")
    waiter = site.start(GUARDED, WAIT, arguments=[site.shell.folder])
    driver = waiter.until(lambda: waiter.out.strip())
    pid = site.guarding(driver).pid
    site.restart_master()
    assert (site.guarding(driver).pid, site.until(done, "FAILED").exit_status) == (pid, 3)
    worker.process.kill()
    assert waiter.wait() == 1
    assert waiter.err.endswith(f"{driver} is FAILED: it died with its worker.\n")
    assert site.stop() == []


@pytest.mark.slow
def test_a_frozen_workers_driver_is_dead_before_the_next_one_starts(hasty):
    frozen = hasty.add_worker()
    driver = hasty.submit(GUARDED, "--supervise")
    pid = hasty.guarding(driver).pid
    other = hasty.add_worker()
    frozen.process.send_signal(signal.SIGSTOP)
    moved = hasty.guarding(driver, 2)
    assert hasty.workers[moved.worker] is other
    assert is_dead(pid)
    frozen.process.send_signal(signal.SIGCONT)
    frozen.printed("it has been launched again")
    assert hasty.finish(driver).starts == 2
    assert hasty.stop() == []


class Cable:
    """Forwards connections to a port of loopback until it is cut, and then refuses them."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"spark://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = [self._listener]
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)

    def cut(self):
        for sock in self._sockets:
            with contextlib.suppress(OSError), sock:
                sock.shutdown(socket.SHUT_RDWR)


@pytest.mark.slow
def test_a_cut_off_workers_driver_is_dead_before_the_next_one_starts(hasty):
    cable = Cable(hasty.master.port)
    hasty.add_worker(url=cable.url)
    driver = hasty.submit(GUARDED, "--supervise")
    pid = hasty.guarding(driver).pid
    other = hasty.add_worker()
    cable.cut()
    assert hasty.workers[hasty.guarding(driver, 2).worker] is other
    assert is_dead(pid)
    hasty.finish(driver)
    assert hasty.stop() == []


@pytest.mark.slow
def test_a_supervised_driver_waits_out_a_long_absence_of_the_master(hasty):
    worker = hasty.add_worker()
    driver = hasty.submit(GUARDED, "--supervise")
    pid = hasty.guarding(driver).pid
    hasty.master.process.kill()
    worker.printed("it was stopped after 4s without word from the master")
    assert is_dead(pid)
    hasty.restart_master()
    hasty.guarding(driver, 2)
    hasty.finish(driver)
    assert hasty.stop() == []


@pytest.mark.slow
def test_an_unsupervised_driver_that_was_given_up_is_killed_when_its_worker_returns(hasty):
    worker = hasty.add_worker()
    driver = hasty.submit(GUARDED)
    pid = hasty.guarding(driver).pid
    worker.process.send_signal(signal.SIGSTOP)
    assert "its worker was lost" in hasty.until(driver, "ERROR").reason
    assert not is_dead(pid)
    hasty.ask(driver, kill=True)
    worker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: hasty.ask(driver).state == "KILLED")
    assert hasty.stop() == []


def test_drivers_hold_their_size_and_never_take_the_last_room_for_executors(site):
    site.add_worker("--memory=2g", cores=4)
    for options, reason in [
        ("--driver-cores 4", "a driver of 4 cores would leave no room for an executor of 1 core"),
        ("--driver-memory 3g", "no worker is large enough for a driver of 1 core and 3 GiB"),
    ]:
        submitter = site.start("", *options.split())
        assert site.ask(submitter.output()[0], kill=True).state == "KILLED"
        assert reason in submitter.err
    script = """
        import os, sys, time, pyspark
        sc = pyspark.SparkContext()
        while not os.path.exists(sys.argv[1] + "/finish"):
            time.sleep(0.02)
    """
    first = site.submit(script, "--driver-cores", "2", "--driver-memory", "1536m")
    (worker,) = site.workers.values()
    executor = worker.logged("launching executor")
    assert (executor["cores"], executor["memory"]) == (2, 512 << 20)
    second = site.submit("", "--driver-cores", "2", "--driver-memory", "256m")
    assert "other applications hold the workers" in site.until(second, "SUBMITTED").reason
    site.finish(first)
    site.until(second, "FINISHED")


@pytest.mark.slow
def test_a_driver_without_room_for_its_executors_fails_in_the_end(site):
    worker = site.add_worker()
    greedy = """
        from pyspark import SparkConf, SparkContext
        SparkContext(conf=SparkConf().set("spark.executor.cores", "2")).range(1).count()
    """
    in_its_own_way = site.submit(greedy)
    wait_for(lambda: "waits for cores: drivers in cluster" in site.ask(in_its_own_way).reason)
    waiter = site.start("", "--driver-cores=2", WAIT)
    assert waiter.wait() == 1
    assert "is ERROR: a driver of 2 cores would leave no room" in waiter.err
    site.until(in_its_own_way, "FAILED")
    assert "leave no room for an executor of 2 cores" in site.logs(in_its_own_way)[-1]
    assert worker.events("launching executor") == []


def spec_of(name, size):
    return DriverSpec(name, name, 1, None, False, {}, size)


def test_f61_the_master_refuses_bad_submissions_and_keeps_a_bounded_list(site, tmp_path):
    with site.channel() as channel:
        for spec, reason in [
            (spec_of("../up", 1), "'../up' is not a valid id"),
            (spec_of("large", MAX_BUNDLE_BYTES + 1), "its files must take at most 1 GiB"),
        ]:
            assert channel.call(SubmitDriver(spec), Refused).reason == reason
        for number in range(KEPT_DRIVERS + 1):
            channel.call(SubmitDriver(spec_of(f"d{number}", 1)), NextChunk)
            channel.call(BundleChunk(b"x"), DriverStatus)
            assert channel.call(AskDriver(f"d{number}", True), DriverStatus).state == "KILLED"
        channel.call(SubmitDriver(spec_of("cut", 2)), NextChunk)
        channel.call(BundleChunk(b"x"), NextChunk)
        with pytest.raises(ConnectionError):
            channel.call(BundleChunk(b"more than it said"), object)
    assert [type(site.ask(name)) for name in ("d0", "d1", "cut")] == [
        NoSuchDriver,
        DriverStatus,
        NoSuchDriver,
    ]
    wait_for(lambda: not list(site.shell.scratch.glob("*/*")))


def test_f61_a_bundle_and_a_log_name_cannot_reach_outside_their_folder(site, tmp_path):
    site.add_worker()
    with tarfile.open(tmp_path / "bundle", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../escaped"), io.BytesIO())
    with site.channel() as channel:
        size = (tmp_path / "bundle").stat().st_size
        upload(channel, SubmitDriver(spec_of("bad", size)), tmp_path / "bundle")
    worker = site.until("bad", "FAILED").worker_address
    assert b"cannot be unpacked" in fetch_log(worker, site.credential, "bad")
    for owner, executor in [("../bad", None), ("bad", "../x")]:
        with pytest.raises(ClusterError, match="is not a valid id"):
            fetch_log(worker, site.credential, owner, executor)
    assert site.stop() == []


def test_a_new_master_gives_no_lease_to_a_launch_that_may_have_a_successor(site):
    spec = DriverSpec("twice", "twice", 1, None, True, {}, 1, lease_s=60)

    def report(channel, launch, leased):
        held = Allotment(f"twice-{launch}", DRIVERS, 1, 1)
        worker = RegisterWorker(f"w{launch}", Address("127.0.0.1", 0), 1, 1, (held,))
        channel.call(worker, Heartbeat)
        status = dataclasses.replace(first_status(spec, launch), worker=worker.worker)
        order = LaunchDriver(spec, launch, held, "", 0)
        channel.call(DriverReport(order, status, True, leased), BundleWanted)
        return channel.call(RenewLeases(0), Leases).allotments

    with site.channel() as old, site.channel() as new:
        assert report(old, 1, leased=False) == ()
        assert report(new, 2, leased=True) == ("twice-2",)
        assert old.receive() == StopDriver("twice-1", superseded=True)


def test_a_worker_keeps_only_the_latest_logs(site, tmp_path):
    forgetful = (
        "from minispark.actors import driver_messages; driver_messages.KEPT_DRIVERS = 1\n"
        "from minispark.cli.worker import main; main()"
    )
    words = site.master.url, "--cores=2", "--log-dir=logs"
    site.shell.start(Path(sys.executable).name, "-c", forgetful, *words)
    for _ in range(2):
        driver = site.until(site.submit(""), "FINISHED").id
    assert site.logs(driver) == []
    assert os.listdir(tmp_path / "logs") == [f"{driver}.log"]


@pytest.mark.slow
def test_kill_ends_a_driver_that_ignores_sigterm(site):
    site.add_worker()
    driver = site.submit("\n    import signal; signal.signal(15, signal.SIG_IGN)" + GUARDED)
    site.guarding(driver)
    assert site.printed("--kill", driver)["exit status"] == "137"
    assert site.stop() == []


def test_a_log_keeps_its_end_within_the_limit(tmp_path):
    log = tmp_path / "driver.log"
    for number in range(40):
        driver_files.append_to_log(log, b"%d" % number + b"." * (1 << 20))
        assert log.stat().st_size <= MAX_LOG_BYTES
    text = log.read_bytes()
    assert text.startswith(b"minispark: earlier output has been dropped.\n")
    assert text.rstrip(b".").endswith(b"39")
    assert len(text) >= MAX_LOG_BYTES // 2


def test_what_cannot_be_sent_or_found_is_named(site, tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.truncate(2 * MAX_BUNDLE_BYTES)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "job.py").touch()
    commands = {
        "gone.txt does not exist": site.start("", "--files", "gone.txt"),
        "take 2 GiB, and cluster mode sends at most 1 GiB": site.start("", "--files", "large"),
        "the job has another job.py already": site.start("", "--py-files", "other/job.py"),
        "The master knows no driver 'nobody'": site.command("--status", "nobody"),
    }
    for message, command in commands.items():
        assert (command.wait(), command.out) == (1, "")
        assert message in command.err
        assert command.err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ("--executor-cores 1 --num-executors 2 --executor-memory 100m", [(1, 100 << 20)] * 2),
        ("--total-executor-cores 3", [(3, 768 << 20)]),
    ],
)
def test_the_flags_for_executors_size_them(site, options, sizes):
    worker = site.add_worker("--memory=1g", cores=4)
    site.shell.submit(site.master.url, "", *options.split()).output()
    # The master may hear of the executors' end before the job's, and order new ones.
    ended = worker.logged("executor exited")["timestamp"]
    launched = [each for each in worker.events("launching executor") if each["timestamp"] < ended]
    assert [(executor["cores"], executor["memory"]) for executor in launched] == sizes
