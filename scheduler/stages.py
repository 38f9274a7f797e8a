"""The stages that jobs are waiting for: starting them in order, ending them, redoing them."""

import itertools
from collections.abc import Iterable

from .block_locations import BlockLocations
from .commands import Command, JobFailed, JobSucceeded, RemoveShuffle, StageFinished, StageStarted
from .graph import Dataset, Job, Shuffle, descendants, pipelined, upstream_shuffles
from .map_outputs import ShuffleOutputs
from .outcomes import Failed, not_repeatable
from .stage import Stage
from .task_set import TaskSet
from .tasks import TaskScheduler

POOL_PROPERTY = "spark.scheduler.pool"


class Stages:
    """A stage runs when its inputs exist, waits for the stages that make them, or is dropped."""

    def __init__(self, tasks: TaskScheduler, blocks: BlockLocations, out: list[Command]) -> None:
        self._tasks = tasks
        self._blocks = blocks
        self._out = out
        self._stage_ids = itertools.count()
        self._any_output_changed = False
        self.active: dict[int, Stage] = {}
        self.of_job: dict[int, Stage] = {}
        self.shuffles: dict[int, ShuffleOutputs] = {}

    def submit(self, job: Job) -> None:
        """Take on a job."""
        for shuffle in upstream_shuffles(job.task.dataset, lambda known: known.id in self.shuffles):
            self.shuffles[shuffle.id] = ShuffleOutputs(shuffle, next(self._stage_ids))
        stage = Stage(next(self._stage_ids), job.task, job, set(job.partitions), set())
        self.active[stage.id] = self.of_job[job.id] = stage
        self.advance([stage])

    def advance(self, stages: Iterable[Stage]) -> None:
        """Bring stages in line with the data that exists now, and their inputs likewise."""
        stack = list(stages)[::-1]
        while stack:
            stage = stack.pop()
            if not self.is_active(stage):
                continue
            if not stage.missing:
                stack += self._complete(stage)
                continue
            computed = list(pipelined(stage.task.dataset, stop=self._blocks.is_complete))
            lacking = {s.id: s for d in computed for s in d.shuffles if self.shuffles[s.id].missing}
            stack += self._wait_for(stage, [lacking[key] for key in sorted(lacking)])[::-1]
            if self._lost_barrier_cache(stage):
                self._withdraw_tasks(stage)
            if not lacking:
                self._start(stage, computed)
            elif stage.tasks:
                self._tasks.pause(stage.tasks)

    def recover(self) -> None:
        """Data was lost: look again at each stage that has more to launch."""
        self.advance(
            stage
            for stage in self.active.values()
            if stage.tasks is None
            or len(stage.missing) > len(stage.tasks.running)
            or self._lost_barrier_cache(stage)
        )

    def recover_barriers(self) -> None:
        """A block was lost. A task recomputes it by itself, unless that takes a whole gang."""
        self.advance(filter(self._lost_barrier_cache, self.active.values()))

    def is_active(self, stage: Stage) -> bool:
        """Whether any job still needs a stage."""
        return self.active.get(stage.id) is stage

    def fail(
        self, stage: Stage, reason: str, failure: Failed | None = None, *, cancelled: bool = False
    ) -> None:
        """Fail every job that is waiting for a stage."""
        seen, stack = {stage}, [stage]
        doomed = []
        while stack:
            current = stack.pop()
            if current.outputs is None:
                doomed.append(current)
            stack += [waiter for waiter in current.waiters if waiter not in seen]
            seen.update(current.waiters)
        for result_stage in doomed:
            self._drop(result_stage)
            self._out.append(JobFailed(result_stage.job, reason, failure, cancelled))

    def start_over(self, stage: Stage) -> None:
        """Kill a stage's tasks and forget what it has done. The caller advances it."""
        self._withdraw_tasks(stage)
        stage.discard_progress()

    def roll_back(self, changed: Stage, shuffle_id: int) -> None:
        """A map output came out different: nothing that was made from the old one may be kept."""
        self._any_output_changed = True
        shuffles = [s for outputs in self.shuffles.values() if (s := outputs.shuffle())]
        caches = self._blocks.cached_datasets()
        roots = [
            *(shuffle.task.dataset for shuffle in shuffles),
            *(stage.task.dataset for stage in self.active.values()),
            *caches.values(),
        ]
        stale = descendants(shuffle_id, roots)
        for cache_id, dataset in caches.items():
            if dataset.id in stale:
                self._blocks.invalidate(cache_id)
        for shuffle in shuffles:
            if shuffle.task.dataset.id in stale:
                self.shuffles[shuffle.id].invalidate()
        consumers = [stage for stage in self.active.values() if stage.task.dataset.id in stale]
        for stage in consumers:
            if stage.outputs is None and stage.job.has_side_effects and stage.results:
                self.fail(stage, not_repeatable(changed.describe()))
            else:
                self.start_over(stage)
        self.advance(consumers)

    def release_shuffle(self, shuffle_id: int) -> None:
        """Forget a shuffle that nothing refers to any more."""
        if outputs := self.shuffles.pop(shuffle_id, None):
            # A checkpoint has cut it off from the stages that were waiting for it.
            if stage := self.active.get(outputs.stage_id):
                self.advance(stage.waiters)
            self._out.append(RemoveShuffle(shuffle_id))

    def clean_shuffle(self, shuffle_id: int) -> None:
        """Remove a shuffle's files by name, so that those of a rerun are not caught."""
        if outputs := self.shuffles.get(shuffle_id):
            files = tuple(output.task_id for output in outputs.outputs if output)
            outputs.forget(lambda _: True)
            self._out.append(RemoveShuffle(shuffle_id, files))
            self.recover()

    def _lost_barrier_cache(self, stage: Stage) -> bool:
        computed = pipelined(stage.task.dataset, stop=self._blocks.is_complete)
        return stage.skips_barrier and any(dataset.barrier for dataset in computed)

    def _withdraw_tasks(self, stage: Stage) -> None:
        if stage.tasks:
            self._tasks.close(stage.tasks)
            stage.tasks = None
        stage.at_barrier.clear()
        stage.skips_barrier = False

    def _wait_for(self, stage: Stage, shuffles: list[Shuffle]) -> list[Stage]:
        """Make `shuffles` all that a stage waits for, and return the stages that this creates."""
        created = []
        before, stage.waiting_for = stage.waiting_for, {}
        for shuffle in shuffles:
            outputs = self.shuffles[shuffle.id]
            parent = self.active.get(outputs.stage_id)
            if parent is None:
                parent = self.active[outputs.stage_id] = Stage(
                    outputs.stage_id,
                    shuffle.task,
                    stage.job,
                    outputs.missing,
                    outputs.counted,
                    outputs,
                )
                parent.attempts = outputs.attempts
                created.append(parent)
            stage.waiting_for[parent] = parent.waiters[stage] = None
        for parent in before:
            if parent not in stage.waiting_for:
                del parent.waiters[stage]
                if not parent.waiters:
                    self._drop(parent)
        return created

    def _start(self, stage: Stage, computed: list[Dataset]) -> None:
        root = stage.task.dataset
        gang = any(dataset.barrier for dataset in computed)
        if gang and not self._prepare_gang(stage, computed):
            return
        if stage.tasks is None or stage.tasks.gang != gang:
            self._withdraw_tasks(stage)
            fewest = max((dataset.min_cores for dataset in computed), default=0)
            cores = stage.task.cores
            if fewest:
                cores = (fewest, max(fewest, cores[1]))
            pool = stage.job.properties.get(POOL_PROPERTY, "default")
            stage.tasks = TaskSet(stage.id, stage.job.id, pool, cores, gang, stage.setbacks)
        # A block may vanish under a task, so it is told of the inputs behind the caches too.
        datasets = list(pipelined(root))
        generations = self._blocks.generations(datasets)
        inputs = {s.id: tuple(self.shuffles[s.id].outputs) for d in datasets for s in d.shuffles}
        stage.generations = generations
        stage.skips_barrier = not gang and any(dataset.barrier for dataset in datasets)
        missing = sorted(stage.missing)
        near = {p: self._preferred_executors(stage, p) for p in missing} if generations else {}
        self._out.append(
            StageStarted(
                stage.id, stage.attempts, stage.task, stage.job, len(missing), inputs, generations
            )
        )
        self._tasks.resume(stage.tasks, stage.attempts, missing, near)
        stage.attempts += 1

    def _prepare_gang(self, stage: Stage, computed: list[Dataset]) -> bool:
        """Barrier tasks wait for each other, so none may be skipped as done or as cached."""
        self.start_over(stage)
        count = stage.task.dataset.partition_count
        if len(stage.missing) < count or any(
            d.barrier and d.partition_count != count for d in computed
        ):
            self.fail(
                stage,
                f"The barrier {stage.describe()} must run one task for each of its partitions, "
                "so it cannot feed take(), first(), union() or coalesce() without a shuffle.",
            )
            return False
        for dataset in computed:
            if (cache := dataset.cache) and any(d.barrier for d in pipelined(dataset)):
                self._blocks.invalidate(cache.id)
        return True

    def _preferred_executors(self, stage: Stage, partition: int) -> list[str]:
        blocks = self._blocks.read_by(stage.task.dataset, partition, stage.generations)
        holders = next(iter(blocks.values()), [])
        return [h for h in holders if not self._tasks.is_excluded(self._tasks.executors[h].host)]

    def _complete(self, stage: Stage) -> list[Stage]:
        """End a stage, and return those that were waiting for it alone."""
        self._drop(stage)
        if stage.outputs is None:
            version = self._input_version(stage.task.dataset)
            self._out.append(JobSucceeded(stage.job, stage.results, version))
        for waiter in stage.waiters:
            del waiter.waiting_for[stage]
        return [waiter for waiter in stage.waiters if not waiter.waiting_for]

    def _input_version(self, dataset: Dataset) -> int:
        if not self._any_output_changed:
            return 0
        return sum(self.shuffles[s.id].version for s in upstream_shuffles(dataset, lambda _: False))

    def _drop(self, unwanted: Stage) -> None:
        """Withdraw a stage, and every stage that was running only for its sake."""
        stack = [unwanted]
        while stack:
            stage = stack.pop()
            del self.active[stage.id]
            if stage.outputs:
                stage.outputs.attempts = stage.attempts
            else:
                del self.of_job[stage.job.id]
            if stage.tasks:
                self._tasks.close(stage.tasks)
            self._out.append(StageFinished(stage.id, complete=not stage.missing))
            for parent in stage.waiting_for:
                del parent.waiters[stage]
                if not parent.waiters:
                    stack.append(parent)
