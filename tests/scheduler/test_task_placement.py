"""Which task gets which cores, and what deciding that costs."""

import sys
from collections import Counter

import pytest
from sim_graph import Cache, Dataset, shuffle_of
from stepper import Stepper

from minispark.scheduler import commands, events
from minispark.scheduler.outcomes import Failed


def with_blocks_on_a(settings=None):
    """A second job over two cached partitions, both of them on executor `a`."""
    s = Stepper({"a": 1, "b": 1}, settings)
    dataset = Dataset(2, cache=Cache(0))
    s.submit(dataset)
    for partition in range(2):
        s.feed(events.BlockStored((0, 0, partition), "a", 1, 0))
    s.finish()
    s.submit(dataset)
    return s


def test_a_task_waits_for_its_cached_block_but_no_longer_than_the_locality_wait():
    s = with_blocks_on_a()
    s.wait(0.4)
    assert [task.executor for task in s.tasks()] == ["a"]
    s.wait(0.2)
    assert [task.executor for task in s.tasks()] == ["a", "b"]


def test_a_task_does_not_wait_for_a_busy_executor_if_its_host_has_an_idle_one():
    s = with_blocks_on_a()
    s.add("a2", 1)
    assert [task.executor for task in s.tasks()] == ["a", "a2"]


def test_a_retry_avoids_the_host_where_it_failed_even_if_its_block_is_there():
    s = with_blocks_on_a({"locality.wait": 0, "task.maxFailures": 2})
    on_a, _ = s.tasks()
    assert s.end(on_a, Failed("flaky"))[1:] == []
    s.succeed(s.tasks()[0])
    assert [(task.executor, task.partition) for task in s.tasks()] == [("b", on_a.partition)]


def test_only_the_first_retry_goes_back_to_its_host_when_the_others_stay_busy():
    s = Stepper({"a": 1, "b": 1})
    s.submit(Dataset(2))
    s.end(s.tasks()[0], Failed("flaky"))
    assert [task.executor for task in s.tasks()] == ["b"]
    s.wait(1)
    assert [task.executor for task in s.tasks()] == ["b", "a"]
    s.end(s.tasks()[1], Failed("flaky"))
    s.wait(100)
    assert [task.executor for task in s.tasks()] == ["b"]


def test_a_host_is_left_out_after_three_tasks_that_only_succeed_elsewhere_until_the_timeout():
    s = Stepper({"a": 1, "b": 1})
    s.submit(Dataset(40))
    while not s.seen(commands.Warn):
        task = s.tasks()[0]
        s.end(task, Failed("bad disk")) if task.executor == "a" else s.succeed(task)
    s.finish()
    s.submit(Dataset(2))
    assert [task.executor for task in s.tasks()] == ["b"]
    s.wait(601)
    assert [task.executor for task in s.tasks()] == ["b", "a"]


@pytest.mark.parametrize("replaced", [True, False])
def test_a_task_that_fails_on_the_only_host_left_waits_for_a_lost_executors_replacement(replaced):
    s = Stepper({"a": 1, "b": 1})
    s.lose("b")
    s.submit(Dataset(1))
    s.end(s.tasks()[0], Failed("full disk"))
    assert s.tasks() == []
    s.add("b2", 1) if replaced else s.wait(16)
    assert [task.executor for task in s.tasks()] == ["b2" if replaced else "a"]


def test_an_executor_with_a_full_disk_gets_a_moment_before_the_next_attempt():
    s = Stepper({"a": 1})
    s.submit(Dataset(1))
    s.end(s.tasks()[0], Failed("no space", out_of_space=True))
    assert s.tasks() == []
    s.wait(1)
    assert len(s.tasks()) == 1


def test_a_task_takes_the_free_cores_of_its_range_and_small_tasks_do_not_starve_it():
    s = Stepper({"a": 4})
    s.submit(Dataset(3), cores=(1, 3))
    assert [task.cores for task in s.tasks()] == [3, 1]
    s.submit(Dataset(1), cores=(4, 4))
    s.submit(Dataset(5))
    assert [task.stage for task in s.finish()] == [0, 0, 0, 1, 2, 2, 2, 2, 2]


@pytest.mark.parametrize(("mode", "shares"), [("FIFO", {0: 8}), ("FAIR", {0: 2, 1: 2, 2: 4})])
def test_cores_go_to_the_first_job_or_equally_to_pools_and_then_jobs(mode, shares):
    s = Stepper({"a": 8}, {"scheduler.mode": mode})
    for pool in ("etl", "etl", "queries"):
        s.submit(Dataset(100), pool=pool)
    for _ in range(24):
        s.succeed(s.tasks()[0])
    assert Counter(task.stage for task in s.tasks()) == shares


def test_demand_doubles_with_the_backlog_up_to_the_limit():
    s = Stepper({}, {"dynamicAllocation.enabled": True, "dynamicAllocation.maxExecutors": 10})
    s.submit(Dataset(100))
    for _ in range(8):
        s.wait(1)
    assert [demand.executors for demand in s.seen(commands.SetDemand)] == [1, 3, 7, 10]


def lines_run_per_task(count):
    """Through a cache, failures, ticks and the loss of a host whose outputs come back changed."""
    settings = {"speculation": True, "speculation.quantile": 0.1, "scheduler.mode": "FAIR"}
    s = Stepper({"a": 2, "b": 2}, {**settings, "dynamicAllocation.enabled": True})
    source = Dataset(count, cache=Cache(0))
    middle = Dataset(count, shuffles=(shuffle_of(source, 0),))
    lines = 0

    def count_line(frame, event, argument):
        nonlocal lines
        lines += 1
        return count_line

    before = sys.gettrace()
    sys.settrace(count_line)
    try:
        s.submit(Dataset(count, shuffles=(shuffle_of(middle, 1),)))
        while tasks := s.tasks():
            task = tasks[0]
            if task.stage == 0:
                s.feed(events.BlockStored((0, 0, task.partition), task.executor, 1, 0))
            if task.partition % 50 == 0 and task.attempt == 0:
                s.end(task, Failed("flaky"))
            else:
                s.succeed(task, fingerprint=task.task_id)
            if task.task_id % 10 == 0:
                s.wait(0.001)
            if task.task_id == 5 * count // 2:
                s.feed(events.HostLost("a"))
    finally:
        sys.settrace(before)
    assert s.succeeded()
    return lines / len(s.seen(commands.LaunchTask))


def test_work_per_task_does_not_grow_with_the_number_of_tasks():
    assert lines_run_per_task(2000) < 1.1 * lines_run_per_task(100)
