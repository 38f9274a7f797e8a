"""The process from which slots are forked, and which kills them.

It has one thread, runs no user code and imports no library that starts threads. So it is safe
to fork, and it is always able to clean up when its executor dies.
"""

import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys
import traceback
from typing import NoReturn

from ..rpc.channel import Channel
from .cluster_messages import ExecutorSpec
from .processes import die_with, kill_group
from .slot import Slot
from .slot_orders import ORDER, Order
from .task_messages import SlotExited, SlotForked, TemplateReady


def run_template(spec: ExecutorSpec, orders: socket.socket, news: socket.socket) -> NoReturn:
    """Serve an executor until it goes."""
    template = _Template(spec, orders, news)
    status = 0
    try:
        template.prepare()
        template.serve()
    except ConnectionError:
        pass
    except BaseException:
        traceback.print_exc()
        status = 1
    template.kill_all()
    os._exit(status)


class _Template:
    def __init__(self, spec: ExecutorSpec, orders: socket.socket, news: socket.socket) -> None:
        self._spec = spec
        self._orders = orders
        self._news = Channel(news)
        self._pids: dict[int, int] = {}
        self._wakeup, self._alarm = os.pipe()
        self._own_descriptors = [orders.fileno(), news.fileno(), self._wakeup, self._alarm]

    def prepare(self) -> None:
        os.setpgid(0, 0)  # A kill of the executor's group must leave someone to kill the slots.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        for call in self._spec.application.setup:
            module, _, function = call.partition(":")
            getattr(importlib.import_module(module), function)()
        os.set_blocking(self._alarm, False)
        signal.set_wakeup_fd(self._alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        gc.freeze()  # Collections in a slot then leave the shared pages alone.
        self._news.send(TemplateReady())

    def serve(self) -> None:
        while True:
            readable, _, _ = select.select([self._orders.fileno(), self._wakeup], [], [])
            if self._wakeup in readable:
                os.read(self._wakeup, 4096)
                self._reap()
            if self._orders.fileno() in readable:
                data, descriptors, _, _ = socket.recv_fds(self._orders, ORDER.size, 1)
                if not data:
                    return
                order, slot = ORDER.unpack(data)
                if order == Order.FORK:
                    self._fork(slot, descriptors[0])
                elif order == Order.KILL and slot in self._pids:
                    kill_group(self._pids[slot])
                elif slot in self._pids:
                    os.kill(self._pids[slot], signal.SIGUSR1)

    def kill_all(self) -> None:
        for pid in self._pids.values():
            kill_group(pid)
        for pid in self._pids.values():
            os.waitpid(pid, 0)

    def _fork(self, slot: int, descriptor: int) -> None:
        parent = os.getpid()
        pid = os.fork()
        if pid == 0:
            try:
                self._become_slot(slot, descriptor, parent)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        with contextlib.suppress(OSError):  # Both sides set it, so neither has to wait.
            os.setpgid(pid, pid)
        os.close(descriptor)
        self._pids[slot] = pid
        self._news.send(SlotForked(slot, pid))

    def _become_slot(self, slot: int, descriptor: int, parent: int) -> None:
        os.setpgid(0, 0)
        die_with(parent)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for own in self._own_descriptors:
            os.close(own)
        os.set_inheritable(descriptor, False)
        Slot(self._spec, slot, Channel(socket.socket(fileno=descriptor))).serve()

    def _reap(self) -> None:
        for slot, pid in list(self._pids.items()):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                del self._pids[slot]
                kill_group(pid)  # Whatever its tasks had started.
                self._news.send(SlotExited(slot, os.waitstatus_to_exitcode(status)))
