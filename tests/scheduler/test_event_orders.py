"""Recovery, with the order of events chosen by the test."""

import itertools

import pytest
from sim_graph import Cache, Dataset, shuffle_of
from stepper import Stepper, map_reduce

from minispark.scheduler import commands, events
from minispark.scheduler.outcomes import BlockUnreadable, Failed, FetchFailed, Killed


@pytest.mark.parametrize("unreachable", [False, True])
@pytest.mark.parametrize("reports_before_rerun", [1, 2, 3])
def test_f1_many_reports_of_one_loss_rerun_the_map_once(reports_before_rerun, unreachable):
    s = Stepper({"a": 4, "b": 4}, {"stage.maxConsecutiveAttempts": 2})
    s.submit(map_reduce(2, 4))
    lost = s.finish(0)[0]
    reducers = sorted(s.tasks(1), key=lambda task: task.executor == lost.executor)
    for reducer in reducers[:reports_before_rerun]:
        s.fail_fetch(reducer, lost, unreachable)
    s.finish(0)
    for reducer in reducers[reports_before_rerun:]:
        decided = s.fail_fetch(reducer, lost, unreachable)
        assert not any(isinstance(command, commands.StageStarted) for command in decided)
    s.finish()
    assert s.launched(0) == [0, 0, 1]
    assert s.succeeded()


def test_f1_a_late_complaint_about_a_host_spares_the_output_rewritten_there():
    s = Stepper({"a": 2})
    s.submit(map_reduce(1, 2))
    (lost,) = s.finish(0)
    early, late = s.tasks(1)
    s.fail_fetch(early, lost, unreachable=True)
    s.finish(0)
    s.fail_fetch(late, lost, unreachable=True)
    s.finish()
    assert s.launched(0) == [0, 0]
    assert s.succeeded()


@pytest.mark.parametrize(
    "order", [*itertools.permutations(["old succeeds", "twin fails", "other fails", "map reruns"])]
)
def test_f2_every_order_of_old_success_and_new_attempt_completes_the_job(order):
    s = Stepper({"a": 3, "b": 3}, {"speculation": True, "speculation.quantile": 0.3})
    job = s.submit(map_reduce(1, 3))
    (lost,) = s.finish(0)
    quick, old, other = s.tasks(1)
    s.succeed(quick)
    s.wait(10)
    twin, others_twin = s.tasks(1)[2:]
    assert twin.partition == old.partition
    s.end(others_twin, Killed())
    steps = {
        "old succeeds": lambda: s.succeed(old),
        "twin fails": lambda: s.fail_fetch(twin, lost),
        "other fails": lambda: s.fail_fetch(other, lost),
        "map reruns": lambda: s.finish(0),
    }
    for name in order:
        steps[name]()
    s.finish()
    assert s.succeeded() == [job]
    assert s.launched(0) == [0, 0]
    assert s.launched(1).count(old.partition) == 2
    counted = sorted(merge.updates for merge in s.seen(commands.MergeUpdates))
    assert counted == [b"0.0", b"1.0", b"1.1", b"1.2"]


def test_f2_a_waiting_stage_whose_old_task_succeeds_ends_without_its_input():
    s = Stepper({"a": 2, "b": 2}, {"speculation": True, "speculation.quantile": 0.5})
    job = s.submit(map_reduce(1, 2))
    (lost,) = s.finish(0)
    quick, old = s.tasks(1)
    s.succeed(quick)
    while not s.tasks(0):
        s.wait(10)
        s.fail_fetch(s.tasks(1)[1], lost)
    (rerun,) = s.tasks(0)
    assert commands.KillTask(rerun.task_id, rerun.executor) in s.succeed(old)
    assert s.succeeded() == [job]


@pytest.mark.parametrize("loss", [events.ExecutorLost("a", "killed"), events.HostLost("a")])
def test_f3_a_success_from_a_lost_executor_is_not_registered(loss):
    s = Stepper({"a": 1, "b": 1})
    s.submit(map_reduce(2, 1))
    late, other = s.tasks(0)
    s.feed(loss)
    assert s.succeed(late) == []
    s.succeed(other)
    assert [(task.stage, task.partition) for task in s.tasks()] == [(0, late.partition)]
    s.finish()
    assert {output.host for output in s.seen(commands.StageStarted)[-1].map_outputs[0]} == {"b"}
    assert s.succeeded()


def test_f4_a_lost_executor_costs_no_output_and_one_failed_fetch_drops_its_hosts():
    s = Stepper({"a": 1, "b": 1})
    s.submit(map_reduce(6, 2))
    on_a = [task for task in s.finish(0) if task.executor == "a"]
    assert len(on_a) == 3
    s.lose("a")
    assert s.launched(0) == list(range(6))
    s.fail_fetch(s.tasks(1)[0], on_a[0], unreachable=True)
    assert [task.partition for task in s.finish(0)] == [task.partition for task in on_a]
    s.finish()
    assert s.succeeded()


def test_f5_attempts_are_counted_and_not_failed_tasks():
    s = Stepper({"a": 8}, {"stage.maxConsecutiveAttempts": 3, "task.maxFailures": 1})
    s.submit(map_reduce(1, 5))
    for _ in range(3):
        assert not s.failures()
        (writer,) = s.finish(0)
        for reducer in s.tasks(1):
            s.fail_fetch(reducer, writer)
    (reason,) = s.failures()
    assert "after 3 attempts (spark.stage.maxConsecutiveAttempts): map output 0" in reason


def test_f5_failures_that_always_come_from_the_previous_attempt_count_too():
    s = Stepper({"a": 4})
    s.submit(map_reduce(2, 2))
    writers = s.finish(0)
    for turn in range(20):
        oldest = s.tasks(1)[0]
        s.fail_fetch(oldest, writers[turn % 2])
        if s.failures():
            break
        (writers[turn % 2],) = s.finish(0)
    assert "after 4 attempts" in s.failures()[0]


@pytest.mark.parametrize(
    "outcome", [FetchFailed(0, (), "", False, "no location"), BlockUnreadable((0, 0, 0), "a")]
)
def test_f5_failed_reads_that_reveal_no_loss_do_not_go_on_for_ever(outcome):
    s = Stepper({"a": 1})
    s.submit(map_reduce(1, 1))
    s.finish(0)
    for _ in range(100):
        s.end(s.tasks(1)[0], outcome)
    assert "could not read its input 100 times" in s.failures()[0]


def test_f6_only_the_task_that_kills_executors_is_charged():
    s = Stepper({"a0": 3}, {"task.maxFailures": 2})
    s.submit(Dataset(1))
    innocent = s.submit(Dataset(4))
    for number in itertools.count(1):
        if s.failures():
            break
        assert number < 10
        s.lose(s.tasks(0)[0].executor)
        s.add(f"a{number}", 3)
    s.finish()
    assert s.failures() == ["The task for partition 0 of stage 0 (job.py:1) failed 2 times"]
    assert s.succeeded() == [innocent]


def test_f6_a_planned_removal_costs_no_attempt():
    s = Stepper({"a": 1}, {"task.maxFailures": 1})
    s.submit(Dataset(2))
    s.feed(events.HostDraining("a"))
    s.feed(events.HostLost("a"))
    s.add("b", 1)
    s.finish()
    assert s.succeeded()


def test_f6_a_killers_record_survives_the_rollbacks_that_it_causes():
    s = Stepper({"a": 1})
    s.submit(map_reduce(1, 1))
    for number, (host, replacement) in enumerate(itertools.pairwise("abcde")):
        s.succeed(s.tasks(0)[0], fingerprint=number)
        s.feed(events.HostLost(host))
        s.add(replacement, 1)
    assert "failed 4 times" in s.failures()[0]


def test_f6_a_success_clears_a_partitions_failures():
    s = Stepper({"a": 1}, {"task.maxFailures": 2})
    s.submit(map_reduce(2, 1))
    s.end(s.tasks(0)[0], Failed("flaky"))
    s.succeed(s.tasks(0)[0])
    s.feed(events.ShuffleCleaned(0))
    s.succeed(s.tasks(0)[0])
    s.end(s.tasks(0)[0], Failed("flaky"))
    s.finish()
    assert s.succeeded()


@pytest.mark.parametrize(
    ("dataset", "missing"),
    [
        (Dataset(1, min_cores=3), "need 3 cores each"),
        (Dataset(3, barrier=True), "3 barrier tasks must run at once"),
    ],
)
def test_f7_a_stage_that_fits_nowhere_warns_then_fails_and_blocks_no_other(dataset, missing):
    s = Stepper({"a": 2})
    s.submit(dataset)
    small = s.submit(Dataset(2))
    s.finish()
    assert s.succeeded() == [small]
    for _ in range(10):
        s.wait(1)
    (warning,) = s.seen(commands.Warn)
    assert missing in warning.text
    assert not s.failures()
    s.wait(120)
    assert missing in s.failures()[0]


@pytest.mark.parametrize("dataset", [Dataset(1, min_cores=2), Dataset(3, barrier=True)])
def test_f7_an_excluded_host_is_used_if_a_stage_fits_nowhere_else(dataset):
    s = Stepper({"a": 2, "b": 1})
    s.scheduler.tasks.distrust("a", "it misbehaves", s.now)
    s.submit(dataset)
    assert not s.tasks()
    s.wait(0.1)
    s.finish()
    assert s.succeeded()


def test_f7_a_fixed_cluster_waits_for_a_replacement_before_it_calls_a_gang_too_large():
    s = Stepper({"a": 1, "b": 1}, can_grow=False)
    s.submit(Dataset(2, barrier=True))
    s.lose("a")
    s.end(s.tasks()[0], Killed())
    s.wait(1)
    s.add("a2", 1)
    s.finish()
    assert s.succeeded()


DYNAMIC = {"dynamicAllocation.enabled": True, "dynamicAllocation.executorIdleTimeout": "5s"}


def test_f8_a_retired_executor_is_off_offer_and_demand_returns_with_the_next_job():
    s = Stepper({"a": 1}, DYNAMIC)
    assert commands.RetireExecutor("a") in s.wait(6)
    s.submit(Dataset(1))
    assert not s.tasks()
    assert commands.SetDemand(1) in s.wait(0.1)


def test_f8_no_executor_is_retired_while_tasks_wait():
    s = Stepper({"a": 1}, DYNAMIC)
    s.submit(Dataset(2, barrier=True))
    s.wait(60)
    assert not s.seen(commands.RetireExecutor)


def test_f8_an_executor_with_cached_blocks_stays_and_shuffle_output_outlives_the_other():
    s = Stepper({"a": 1, "b": 1}, DYNAMIC)
    source = Dataset(2, cache=Cache(0))
    reduced = Dataset(1, shuffles=(shuffle_of(source, 0),))
    s.submit(reduced)
    s.feed(events.BlockStored((0, 0, 0), "a", 1, 0))
    s.finish()
    s.wait(60)
    assert s.seen(commands.RetireExecutor) == [("b",)]
    s.submit(reduced)
    s.finish()
    assert s.launched(0) == [0, 1]
    assert len(s.succeeded()) == 2


def test_f11_a_refused_block_still_brings_its_accumulator_updates_once():
    s = Stepper({"a": 2})
    dataset = Dataset(2, cache=Cache(0))
    s.submit(dataset)
    s.scheduler.blocks.invalidate(0)
    s.feed(events.BlockStored((0, 0, 0), "a", 1, 0, b"stale"))
    s.feed(events.BlockStored((0, 1, 0), "a", 1, 0, b"again"))
    s.feed(events.CacheReleased(0))
    s.feed(events.BlockStored((0, 1, 1), "a", 1, 0, b"unpersisted"))
    assert s.seen(commands.MergeUpdates) == [(b"stale",), (b"unpersisted",)]


def lose_a_map_output_after_one_reducer(s, fingerprint):
    writer = s.finish(0)[0]
    done, reader, slow = s.tasks(1)
    s.succeed(done)
    s.fail_fetch(reader, writer)
    s.succeed(s.tasks(0)[0], fingerprint)
    return slow


def test_f13_a_rerun_that_matches_keeps_what_was_made_from_the_first():
    s = Stepper({"a": 4})
    s.submit(map_reduce(2, 3), side_effects=True)
    lose_a_map_output_after_one_reducer(s, fingerprint=0)
    s.finish()
    assert s.launched(1) == [0, 1, 1, 2]
    assert s.succeeded()


def test_f13_a_rerun_that_differs_reruns_finished_and_running_consumers():
    s = Stepper({"a": 4})
    s.submit(map_reduce(2, 3))
    slow = lose_a_map_output_after_one_reducer(s, fingerprint=1)
    assert not s.succeed(slow)[0].accepted
    s.finish()
    assert s.launched(1) == [0, 0, 1, 1, 2, 2]
    assert s.succeeded()


def test_f13_a_rerun_that_differs_fails_a_job_whose_effects_have_left():
    s = Stepper({"a": 4})
    s.submit(map_reduce(2, 3), side_effects=True)
    lose_a_map_output_after_one_reducer(s, fingerprint=1)
    assert "not deterministic" in s.failures()[0]


def test_f14_readers_are_given_the_accepted_attempt_and_not_its_twin():
    s = Stepper({"a": 3}, {"speculation": True, "speculation.quantile": 0.3})
    s.submit(map_reduce(3, 1))
    quick, slow, _ = s.tasks(0)
    s.succeed(quick)
    s.wait(10)
    (twin,) = [t for t in s.tasks(0) if t.partition == slow.partition and t is not slow]
    s.succeed(twin)
    s.succeed(slow)
    s.finish()
    assert s.seen(commands.StageStarted)[-1].map_outputs[0][slow.partition].task_id == twin.task_id


@pytest.mark.parametrize("loss", ["evicted", "unreadable", "unpersisted"])
def test_a_lost_block_of_a_barrier_dataset_is_recomputed_by_a_whole_gang(loss):
    s = Stepper({"a": 2})
    dataset = Dataset(2, barrier=True, cache=Cache(0))
    s.submit(dataset)
    for partition in range(2):
        s.feed(events.BlockStored((0, 0, partition), "a", 1, 0))
    s.finish()
    s.submit(dataset)
    assert not any(task.gang for task in s.tasks())
    if loss == "unreadable":
        s.end(s.tasks()[0], BlockUnreadable((0, 0, 0), "a"))
    else:
        s.feed(
            events.BlockEvicted((0, 0, 0), "a") if loss == "evicted" else events.CacheReleased(0)
        )
    for task in s.tasks():
        s.end(task, Killed())
    assert [len(task.gang) for task in s.tasks()] == [2, 2]


def test_cleaning_a_shuffle_leaves_a_running_gang_alone():
    s = Stepper({"a": 2})
    s.submit(map_reduce(1, 1))
    s.finish()
    s.submit(Dataset(2, barrier=True))
    s.feed(events.ShuffleCleaned(0))
    assert not s.seen(commands.KillTask)


def test_a_checkpoint_frees_a_job_from_the_map_stage_that_it_was_waiting_for():
    s = Stepper({"a": 2})
    dataset = map_reduce(1, 1)
    s.submit(dataset)
    dataset.shuffles = ()
    s.feed(events.ShuffleReleased(0))
    s.finish(1)
    assert s.succeeded()
    assert len(s.seen(commands.KillTask)) == 1
