"""Two network namespaces with a cable between them, each with a disk that the other cannot see."""

import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

NEAR, FAR = "10.77.0.1", "10.77.0.2"
URL = f"spark://{NEAR}:7077"
MARKER = "words-that-must-not-be-seen"

# Prints each TCP segment on the cable that has data.
TAP = """
import json, socket, struct
tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(3))
tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
tap.bind(("cable", 0))
print("{}")
while True:
    packet, (_, protocol, *_) = tap.recvfrom(1 << 17)
    if protocol == 0x800 and packet[9] == socket.IPPROTO_TCP:
        tcp = packet[(packet[0] & 15) * 4 :]
        if data := tcp[(tcp[12] >> 4) * 4 :]:
            flow, (position,) = packet[12:20] + tcp[:4], struct.unpack_from("!I", tcp, 4)
            print(json.dumps([flow.hex(), position, data.hex()]))
"""

JOB = f"""
import os, subprocess, sys, time
from operator import add
from pyspark import SparkContext, SparkFiles, StorageLevel
import beside

sc = SparkContext(appName="{MARKER}")
def sides():
    return sorted(set(sc.range(8, numSlices=8).map(beside.side).collect()))
def wait_for_both():
    while sides() != ["far", "near"]:
        pass
wait_for_both()
pairs = sc.range(20_000, numSlices=8).map(beside.pair).persist(StorageLevel.MEMORY_AND_DISK_2)
"""

BESIDE = f"""
import os, time
def side(_=None):
    time.sleep(0.02)
    return os.environ["SIDE"]
def pair(n):
    return f"{MARKER}-{{n % 10}}", n
"""


class Machine:
    """Namespaces that last as long as a `cat` does."""

    def __init__(self, shell, name, unshare):
        self._shell, self._name = shell, name
        self.disk = shell.folder / "disk"
        self.disk.mkdir(exist_ok=True)
        mount = 'mount -t tmpfs none "$0" && ip link set lo up && echo up && exec cat'
        self.holder = subprocess.Popen(
            [*unshare, "sh", "-c", mount, self.disk],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if (said := self.holder.stdout.readline()) != "up\n":
            self.holder.communicate()
            pytest.skip(f"namespaces cannot be made here: {said}")
        self.enter = ["nsenter", f"-t{self.holder.pid}", "-U", "-n", "-m", "--preserve-credentials"]

    def run(self, *words, text=None):
        return subprocess.run(
            [*self.enter, *map(str, words)], input=text, text=True, capture_output=True, check=True
        ).stdout

    def write(self, name, text):
        self.run("sh", "-c", 'umask 077 && cat > "$0"', self.disk / name, text=text)

    def start(self, *words):
        disk = str(self.disk)
        environment = {"HOME": disk, "TMPDIR": disk, "SIDE": self._name}
        environment["MINISPARK_CREDENTIAL"] = f"{disk}/credential-{self._name}"
        return self._shell.start(*words, prefix=[*self.enter, "env", "-C", disk], env=environment)


@pytest.fixture
def machines(shell):
    if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
        pytest.skip(f"namespaces cannot be made without {', '.join(missing)}")
    near = Machine(shell, "near", ["unshare", "-Urnm"])
    with near.holder:
        far = Machine(shell, "far", [*near.enter, "unshare", "-nm"])
        with far.holder:
            try:
                near.run(*f"ip link add cable type veth peer cable netns {far.holder.pid}".split())
            except subprocess.CalledProcessError as error:
                pytest.skip(f"namespaces cannot be linked here: {error.stderr}")
            for machine, address in ((near, NEAR), (far, FAR)):
                machine.run("ip", "address", "add", f"{address}/24", "dev", "cable")
                machine.run("ip", "link", "set", "cable", "up")
            yield near, far


def start_daemons(near, far):
    near.start("minispark-master", "--host", NEAR, "--worker-timeout=3s").logged("listening")
    far.write("credential-far", near.run("cat", near.disk / "credential-near"))
    workers = [machine.start("minispark-worker", URL, "--cores=1") for machine in (near, far)]
    for worker in workers:
        worker.logged("registered")
    return workers


def submit(near, script, *options):
    near.write("beside.py", BESIDE)
    near.write("job.py", JOB + script)
    return near.start("minispark-submit", "--master", URL, *options, "job.py")


def streams_in(tap):
    """The bytes of each direction of each connection, up to the first segment that was missed."""
    streams, starts = {}, {}
    for flow, position, data in map(json.loads, tap.out.split("\n")[1:-1]):
        stream = streams.setdefault(flow, bytearray())
        if (position - starts.setdefault(flow, position)) % 2**32 == len(stream):
            stream += bytes.fromhex(data)
    return list(streams.values())


def test_a_job_runs_over_tls_with_no_shared_folder(machines):
    near, far = machines
    tap = near.start(Path(sys.executable).name, "-c", TAP)
    tap.printed("{}")
    start_daemons(near, far)
    near.write("table.txt", "shipped")
    script = """
sc.addFile("table.txt")
large = sc.broadcast(os.urandom(6 << 20))
def look(_):
    return beside.side(), os.path.exists(script), open(SparkFiles.get("table.txt")).read()
script = __file__
print(sorted(set(sc.range(8, numSlices=8).map(look).collect())))
print(sorted(pairs.reduceByKey(add).values().collect()), pairs.count())
print(set(sc.range(4, numSlices=4).map(lambda _: large.value).collect()) == {large.value})
"""
    job = submit(near, script)
    sums = [sum(range(key, 20_000, 10)) for key in range(10)]
    places = [("far", False, "shipped"), ("near", True, "shipped")]
    assert (job.output(), job.err) == ([str(places), f"{sums} 20000", "True"], "")

    streams = streams_in(tap)
    assert len(streams) >= 10
    assert MARKER.encode().hex() not in tap.out
    for stream in streams:
        assert stream[:9] == b"minispk\x01\x01"
        kinds, at = [], 9
        while at + 5 <= len(stream):
            kind, major, _, length = struct.unpack_from("!BBBH", stream, at)
            assert major == 3
            kinds.append(kind)
            at += 5 + length
        # TLS 1.3: a hello, the change of cipher, and from then on only encrypted records.
        assert kinds[:2] == [22, 20]
        assert set(kinds[2:]) == {23}


CUT_IN_MID_SHUFFLE = """
def cut_once(row):
    if beside.side() == "near" and not os.path.exists("cut"):
        open("cut", "w").close()
        subprocess.check_call("ip link set cable down".split())
    return row
sums = pairs.reduceByKey(add, 8).map(cut_once).sortByKey()
print(sums.values().collect() == [sum(range(key, 20_000, 10)) for key in range(10)])
wait_for_both()
print(pairs.values().sum())
"""


@pytest.mark.slow
def test_a_job_survives_a_cut_link_and_the_far_worker_comes_back(machines):
    near, far = machines
    _, far_worker = start_daemons(near, far)
    job = submit(near, CUT_IN_MID_SHUFFLE, "-c=spark.network.timeout=3s")
    job.printed(f"Lost worker {FAR}")
    job.printed("True\n")
    # Nobody can tell the far side, which cleans up by itself.
    far_worker.logged("executor exited")
    far_worker.until(lambda: "minispark-" not in far.run("ls", far.disk))
    near.run("ip", "link", "set", "cable", "up")
    assert job.output() == ["True", str(sum(range(20_000)))]


@pytest.mark.slow
def test_a_brief_cut_loses_no_worker(machines):
    near, far = machines
    start_daemons(near, far)
    job = submit(near, CUT_IN_MID_SHUFFLE)
    job.until(lambda: "state DOWN" in near.run("ip", "link", "show", "cable"))
    near.run("ip", "link", "set", "cable", "up")
    assert job.output() == ["True", str(sum(range(20_000)))]
    assert "Lost" not in job.err


def test_f56_another_clusters_certificate_is_refused(machines):
    near, far = machines
    master = near.start("minispark-master", "--host", "0.0.0.0")
    assert "0.0.0.0" not in master.logged("listening")["url"]
    far.start("minispark-master").logged("listening")
    worker = far.start("minispark-worker", URL)
    assert worker.wait() == 1
    assert "different credentials" in worker.err
    assert master.logged("connection refused")["peer"].startswith(FAR)
