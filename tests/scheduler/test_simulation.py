"""The seeded simulation. MINISPARK_SIM_SEEDS is a count (`10000`) or a range (`799:800`)."""

import functools
import os
from collections import Counter, deque

import pytest
from simulation import FAULTS, Simulation

QUICK_SEEDS = 600
SEEDS_PER_TEST = 200
SEEDS = range(*map(int, os.environ.get("MINISPARK_SIM_SEEDS", str(QUICK_SEEDS)).split(":")))


@functools.lru_cache(QUICK_SEEDS)
def checked_run(seed):
    """What has happened in a run. A broken invariant is raised."""
    trace = deque(maxlen=40)
    try:
        return Simulation(seed, trace).run()
    except Exception as error:
        for step, event, decided in trace:
            print(step, repr(event)[:200], *(repr(c)[:200] for c in decided), sep="\n    ")
        error.add_note(f"Replay with MINISPARK_SIM_SEEDS={seed}:{seed + 1}")
        raise


@pytest.mark.parametrize("first", SEEDS[::SEEDS_PER_TEST])
def test_no_schedule_of_faults_breaks_an_invariant(first):
    for seed in range(first, min(first + SEEDS_PER_TEST, SEEDS.stop)):
        checked_run(seed)


def test_the_quick_seeds_reach_every_fault_and_every_way_to_end():
    happened = sum(map(checked_run, range(QUICK_SEEDS)), Counter())
    commands = {"KillTask", "ReleaseBarrier", "RetireExecutor", "DropBlocks", "FetchResult"}
    assert {*FAULTS, *commands, "JobSucceeded", "cursed", "refused to mix"} <= set(happened)


def test_a_seed_always_gives_the_same_run():
    def story(seed):
        trace = []
        Simulation(seed, trace).run()
        return [(step, type(event), [type(c) for c in decided]) for step, event, decided in trace]

    for seed in range(20):
        assert story(seed) == story(seed)
