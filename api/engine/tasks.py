"""A stage's code: built on the driver, run in a slot."""

import pickle
from collections.abc import Callable
from typing import NamedTuple

from ...actors.task_env import TaskEnv
from ...scheduler.graph import pipelined
from ...scheduler.outcomes import Succeeded
from ..files.shipping import Shipment, install
from .datasets import Dataset
from .evaluation import Evaluation, Node


class StageTask:
    """The scheduler's `Task` for RDDs. With a shuffle id, the dataset's one row is a map output."""

    def __init__(
        self,
        dataset: Dataset,
        cores: int,
        shipment: Callable[[], Shipment],
        shuffle_id: int | None = None,
    ) -> None:
        self.dataset = dataset
        self.site = dataset.site
        self.cores = (cores, cores)
        self._shipment = shipment
        self._shuffle_id = shuffle_id

    def serialize(self) -> bytes:
        """A flat list, parents first, so that no depth of lineage makes pickle recurse."""
        datasets = sorted(pipelined(self.dataset), key=lambda dataset: dataset.id)
        positions = {dataset.id: position for position, dataset in enumerate(datasets)}
        nodes: list[Node] = []
        for dataset in datasets:
            assert isinstance(dataset, Dataset)
            parents = tuple(positions[parent.id] for parent in dataset.parents)
            depth = dataset.recipe.nesting + max(
                (nodes[parent].depth for parent in parents), default=0
            )
            nodes.append(Node(dataset.recipe, parents, dataset.cache, dataset.site, depth))
        return pickle.dumps(_Plan(nodes, self._shuffle_id, self._shipment()), protocol=5)


class _Plan(NamedTuple):
    nodes: list[Node]
    shuffle_id: int | None
    shipment: Shipment

    def run(self, env: TaskEnv) -> Succeeded:
        install(self.shipment, env)
        with Evaluation(env, self.nodes) as evaluation:
            rows = evaluation.result()
            if self.shuffle_id is None:
                outcome = env.publish_result(rows)
            else:
                (segments,) = rows
                outcome = env.publish_map_output(self.shuffle_id, segments)
        updates, spilled = evaluation.updates(), env.workspace.spilled_bytes
        traffic, operators = env.counts.traffic(), env.counts.operators
        if updates or spilled or traffic or operators:
            counted = tuple([(*key, rows) for key, rows in operators.items()])
            return Succeeded(
                outcome.result,
                outcome.size,
                outcome.fingerprint,
                updates,
                spilled,
                traffic,
                counted,
            )
        return outcome
