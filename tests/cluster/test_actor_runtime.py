"""Actors and their connections, on the event loop that minispark ships."""

import asyncio
import socket
import time

import pytest

from minispark.actors.logs import EmbeddedLog
from minispark.actors.runtime import Actor, Disconnected, Received, in_thread
from minispark.errors import SparkException
from minispark.rpc import connection as connections
from minispark.rpc.channel import Channel, ChannelPool
from minispark.rpc.connection import Connection
from minispark.rpc.credential import temporary_credential
from minispark.rpc.frames import frame
from minispark.rpc.places import Address, Parcel

CREDENTIAL = temporary_credential()


class Scripted(Actor):
    """Calls the functions that it is sent, and queues everything else for the test."""

    def __init__(self):
        super().__init__()
        self.heard = asyncio.Queue()

    def receive(self, msg):
        if callable(msg):
            msg()
        else:
            self.heard.put_nowait(msg)


@pytest.fixture
async def server():
    actor = Scripted()
    actor.address = await actor.listener(CREDENTIAL, EmbeddedLog()).bind("127.0.0.1")
    yield actor
    actor.stop()


@pytest.fixture
def silent_address():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield Address(*silent.getsockname())


async def test_f53_actors_that_ask_each_other_handle_one_message_at_a_time():
    left, right, order = Scripted(), Scripted(), []

    def ask():
        order.append("asking")
        right.tell(lambda: left.tell(lambda: order.append("asked back")))
        order.append("asked")

    left.tell(ask)
    assert order == ["asking", "asked", "asked back"]


async def test_f53_a_crash_ends_the_actor_its_work_and_its_owner():
    owner, child, ended = Scripted(), Scripted(), asyncio.Event()
    owner.supervise(child)

    async def work():
        try:
            child.tell(lambda: 1 / 0)
            await asyncio.Event().wait()
        finally:
            ended.set()

    child.spawn(work())
    with pytest.raises(ZeroDivisionError):
        await owner.stopped
    await ended.wait()
    child.tell("too late")
    assert child.heard.empty()


async def test_f53_a_crash_in_a_thread_reaches_the_actor():
    actor = Scripted()
    actor.spawn(in_thread(lambda: {}["key"]))
    with pytest.raises(KeyError):
        await actor.stopped


async def test_f53_a_remote_asker_hears_of_a_crash(server):
    server.receive = lambda _: 1 / 0
    pool = ChannelPool(CREDENTIAL, 60, 0, 0)
    with pytest.raises(ConnectionError):
        await in_thread(lambda: pool.call(server.address, Parcel(b""), Parcel))
    assert isinstance(server.stopped.exception(), ZeroDivisionError)


def test_f53_a_dead_scheduler_fails_its_jobs(sc):
    def crash(news):
        if type(news).__name__ == "LaunchTask":
            raise RuntimeError("a bug")

    sc._session.driver.observers.append(crash)
    with pytest.raises(SparkException, match=r"scheduler crashed.*a bug"):
        sc.range(4).count()
    with pytest.raises(RuntimeError, match="stopped"):
        sc.range(4).count()


async def test_timers_deliver_in_order_of_time():
    actor = Scripted()
    actor.after(3600, "too late")
    actor.after(0, "first")
    actor.after(0.02, "second")
    assert [await actor.heard.get() for _ in range(2)] == ["first", "second"]
    actor.every(0.001, "again")
    assert [await actor.heard.get() for _ in range(3)] == ["again"] * 3
    actor.stop()


async def test_f52_messages_arrive_in_order_and_a_cut_frame_is_reported(server):
    client = await Connection.open(server.address, CREDENTIAL, 60)
    for number in range(100):
        client.send(Parcel(None, length=number))
    client.transport.write(frame(Parcel(b"half"))[:-2])
    client.transport.close()
    assert [(await server.heard.get()).msg.length for _ in range(100)] == list(range(100))
    end = await server.heard.get()
    assert isinstance(end, Disconnected)
    assert "middle of a frame" in end.reason


async def test_f52_a_peer_that_accepts_and_says_nothing_times_out(silent_address):
    with pytest.raises(TimeoutError):
        await Connection.open(silent_address, CREDENTIAL, 0.1)
    with pytest.raises(TimeoutError):
        Channel.connect(silent_address, CREDENTIAL, 0.1)


async def test_f52_a_request_without_a_reply_times_out(server):
    pool = ChannelPool(CREDENTIAL, 1, 3, 0)
    with pytest.raises(TimeoutError):
        await in_thread(lambda: pool.call(server.address, Parcel(b""), Parcel))


async def test_f52_a_peer_that_stops_reading_is_cut_off(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_UNSENT_BYTES", 1 << 20)
    client = await Connection.open(server.address, CREDENTIAL, 60)
    client.send(Parcel(b""))
    received = await server.heard.get()
    assert isinstance(received, Received)
    for _ in range(200):
        received.connection.send(Parcel(bytes(256 << 10)))
        await asyncio.sleep(0)
    assert received.connection.closed
    client.abort()


async def test_f52_a_silent_stranger_is_dropped(server, monkeypatch):
    monkeypatch.setattr(connections, "HANDSHAKE_TIMEOUT_S", 0.1)
    reader, writer = await asyncio.open_connection("127.0.0.1", server.address.port)
    assert await asyncio.wait_for(reader.read(), 30) == b""
    writer.close()


async def test_f49_a_listeners_own_stall_is_not_held_against_a_peer(server, monkeypatch):
    monkeypatch.setattr(connections, "HANDSHAKE_TIMEOUT_S", 1.0)
    client = Connection(*await connections.open_streams(server.address))
    await asyncio.sleep(0.01)
    time.sleep(1.1)
    await client.authenticate(CREDENTIAL, server=False)
    client.send(Parcel(b"heard"))
    assert (await server.heard.get()).msg == Parcel(b"heard")
    client.abort()
