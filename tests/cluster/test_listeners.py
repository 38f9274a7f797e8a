"""Bad input for each listener of a cluster that the test has started."""

import contextlib
import json
import os
import pickle
import random
import socket
import stat
import struct
import tarfile
from operator import add
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import wait_for
from wire_support import MESSAGE_TYPES, example_of, framed, values_of

from minispark.actors.cluster_messages import RegisterApplication, RemoveFiles
from minispark.errors import HandshakeError, PySparkException
from minispark.rpc.channel import Channel
from minispark.rpc.connection import MAX_UNAUTHENTICATED
from minispark.rpc.credential import temporary_credential
from minispark.rpc.frames import frame
from minispark.rpc.places import Address, Host
from minispark.scheduler.cluster_manager import Application
from minispark.storage.file_service import CheckShuffle, FileData, ReadFile, ReadSegments
from minispark.testing import ChaosCluster
from minispark.testing.daemon_set import MARK_VARIABLE, marked_processes

ROLES = ["master", "worker", "driver", "executor"]
# Less than the handshake's deadline, so that a refusal is told from a timeout.
PATIENCE_S = 8


class Site:
    def __init__(self, cluster):
        self.cluster, self.sc = cluster, cluster.context
        self.credential = cluster.daemons.credential
        self.shuffled = self.sc.range(100, numSlices=2).map(lambda n: (n % 2, 1)).reduceByKey(add)
        self.shuffled.count()
        self.driver = self.sc._session.driver
        self.hosts = {
            "driver": self.driver.ask(lambda driver: driver.host),
            "worker": self.driver.ask(lambda driver: next(iter(driver.links.hosts.values())).host),
        }
        (self.executor,) = self.executors()
        self.addresses = {role: host.address for role, host in self.hosts.items()}
        self.addresses |= {"master": cluster.daemons.address, "executor": self.executor.address}

    def executors(self):
        return self.driver.ask(lambda d: [link.peer for link in d.links.executors.values()])

    def stranger(self, role):
        return socket.create_connection(("127.0.0.1", self.addresses[role].port), PATIENCE_S)

    def member(self, role):
        return contextlib.closing(
            Channel.connect(self.addresses[role], self.credential, PATIENCE_S)
        )

    def logged(self, event):
        lines = self.cluster.daemons.log_path.read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def check_serving(self):
        for role in ROLES:
            with self.member(role):
                pass
        assert self.shuffled.collectAsMap() == {0: 50, 1: 50}
        assert self.executors() == [self.executor]


@pytest.fixture(scope="module")
def started():
    with ChaosCluster(workers=1, cores=2, conf={"spark.cores.max": "1"}) as cluster:
        yield Site(cluster)


@pytest.fixture
def site(started):
    yield started
    started.check_serving()


def answer_to(sock, data, *, then_close=False):
    """All that comes back before the other side hangs up."""
    answer = b""
    with sock, contextlib.suppress(ConnectionError):
        sock.sendall(data)
        if then_close:
            sock.shutdown(socket.SHUT_WR)
        while piece := sock.recv(4096):
            answer += piece
    return answer


def test_f56_every_listener_is_on_loopback(site):
    processes = marked_processes(MARK_VARIABLE, str(site.cluster.daemons.folder))
    listening = {
        Address(*connection.laddr)
        for process in (*processes, psutil.Process())
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    pages = urlsplit(site.sc.uiWebUrl)
    assert listening == {*site.addresses.values(), Address(pages.hostname, pages.port)}
    assert {address.host for address in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("role", ROLES)
def test_f56_no_message_is_heard_without_the_secret(site, role):
    with pytest.raises(HandshakeError, match="different credentials"):
        Channel.connect(site.addresses[role], temporary_credential(), PATIENCE_S)
    for kind in MESSAGE_TYPES:
        message = frame(example_of(kind))
        assert answer_to(site.stranger(role), message) == b""
        # A greeting, a nonce and a made-up proof get a greeting, a challenge and blanks.
        answer = answer_to(site.stranger(role), b"minispk\1\0" + bytes(192) + message)
        assert not any(answer[9 + 32 :])


@pytest.mark.parametrize("role", ROLES)
def test_f58_strangers_bytes_are_refused_at_once(site, role):
    rng = random.Random(role)
    assert answer_to(site.stranger(role), b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n") == b""
    for size in (9, 100, 3 << 20):
        assert answer_to(site.stranger(role), rng.randbytes(size)) == b""
    for size in (0, 3, 9, 20, 41, 100):
        opening = (b"minispk\1\0" + rng.randbytes(100))[:size]
        assert len(answer_to(site.stranger(role), opening, then_close=True)) <= 9 + 32
    assert (
        len(answer_to(site.stranger(role), b"minispk\1\1" + rng.randbytes(9), then_close=True)) < 99
    )


@pytest.mark.parametrize("role", ROLES)
def test_f58_bad_frames_end_only_their_own_connection(site, role):
    good = frame(RemoveFiles(()))
    enormous = struct.pack("<III", 2**31, 2**31 - 1, 0)
    for data in (enormous, bytes(12), good[:-1] + b"?", framed(b"\xc1"), good[:-1]):
        with site.member(role) as channel:
            assert answer_to(channel._socket, data, then_close=data == good[:-1]) == b""


@pytest.mark.parametrize("role", ["master", "worker"])
def test_f58_a_refusal_is_one_log_line_with_its_cause(site, role):
    def lines_for(sock, data, event):
        peer, before = str(Address(*sock.getsockname())), len(site.logged(event))
        answer_to(sock, data)
        return wait_for(
            lambda: [line["reason"] for line in site.logged(event)[before:] if line["peer"] == peer]
        )

    refused = lines_for(site.stranger(role), b"GET / HTTP/1.1\r\n", "connection refused")
    assert refused == ["the other side is not minispark"]
    with site.member(role) as channel:
        dropped = lines_for(channel._socket, bytes(12), "connection dropped")
    assert dropped == ["a frame's header is garbled"]


@pytest.mark.parametrize("role", ROLES)
def test_messages_out_of_place_crash_nobody(site, role):
    for kind in MESSAGE_TYPES:
        with site.member(role) as channel:
            answer_to(channel._socket, frame(example_of(kind)), then_close=True)


def test_idle_strangers_are_bounded_and_lock_nobody_out(site):
    with contextlib.ExitStack() as sockets:
        oldest = site.stranger("master")
        oldest.sendall(b"minispk\1\0")
        oldest.recv(9)
        for _ in range(MAX_UNAUTHENTICATED):
            sockets.enter_context(site.stranger("master"))
        assert answer_to(oldest, b"") == b""
        site.check_serving()


@pytest.mark.parametrize("role", ROLES)
def test_f57_a_pickle_is_never_loaded(site, role, tmp_path):
    class Trace:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "loaded"),)

    with site.member(role) as channel:
        assert answer_to(channel._socket, framed(pickle.dumps(Trace()))) == b""
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize("role", ["worker", "driver"])
def test_f61_no_file_is_served_from_outside_the_folder(site, role, tmp_path):
    host, outside = site.hosts[role], tmp_path / "file-1"
    outside.write_text("private")
    Path(host.folder, "link-1").symlink_to(outside)
    Path(host.folder, "inside-1").write_text("served")
    assert stat.S_IMODE(os.stat(host.folder).st_mode) == 0o700
    with site.member(role) as channel:
        assert channel.call(ReadFile(host.id, "inside-1", 0, None), FileData).pieces == (b"served",)
        for name in (str(outside), os.path.relpath(outside, host.folder), "link-1", "a-1\0", ""):
            reply = channel.call(ReadFile(host.id, name, 0, None), FileData)
            assert reply.problem
            assert not reply.pieces
        assert channel.call(ReadFile(str(tmp_path), "file-1", 0, None), FileData).problem


def test_f61_no_file_is_removed_outside_the_folder(site, tmp_path):
    host, outside = site.hosts["worker"], tmp_path / "file-1"
    inside = Path(host.folder, "last-1")
    outside.touch()
    inside.touch()
    names = (str(outside), os.path.relpath(outside, host.folder), "last-1")
    site.driver.ask(lambda driver: driver.links.tell_hosts(RemoveFiles(names)))
    wait_for(lambda: not inside.exists())
    assert outside.exists()


def test_f61_an_application_id_is_no_path(site):
    driver = Host("driver", site.addresses["driver"], "")
    application = Application("../escape", "name", driver, {}, (), "", False)
    with site.member("master") as channel:
        channel.send(RegisterApplication(application, 1, False))
        while not (grant := channel.receive()).lacking:
            pass
    assert "'../escape' is not a valid id" in grant.lacking


def test_f61_an_archive_cannot_write_outside_its_folder(site, tmp_path):
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../escaped"))
    with tarfile.open(tmp_path / "good.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("member"))
    for path in ("bad.tar", "good.tar#../escaped"):
        with pytest.raises(PySparkException):
            site.sc.addArchive(f"{tmp_path}/{path}")
    assert not list(site.cluster.daemons.folder.rglob("escaped"))


def test_file_requests_with_any_numbers_get_an_answer(site):
    host = site.hosts["worker"]
    Path(host.folder, "some-1").write_text("some")
    numbers = st.integers(-2, 3) | values_of(int)
    wanted = st.tuples(st.integers(0, 1), numbers, st.none() | numbers, numbers)
    own = st.just(host.id)
    requests = (
        st.builds(ReadFile, own, st.just("some-1"), numbers, numbers)
        | st.builds(ReadSegments, own, st.just(0), st.tuples(wanted), numbers, numbers)
        | st.builds(CheckShuffle, own, numbers, st.tuples(numbers))
    )

    @settings(max_examples=300)
    @given(requests)
    def answered(request):
        channel.send(request)
        assert isinstance(channel.receive(), FileData)

    with site.member("worker") as channel:
        answered()
