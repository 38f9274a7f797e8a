"""Computes one partition of a stage: through the caches, and at a bounded stack depth."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from ...actors.block_client import Batches, BlockClient, MappedBlockClient
from ...actors.failures import blame
from ...actors.task_env import TaskEnv
from ...actors.task_messages import BlockFacts
from ...rpc.places import BlockId
from ...storage.spill import Spool, spooled
from .. import accumulators, task_context
from .datasets import Cache, Recipe

# Where a narrow chain passes a multiple of this depth, the part above is finished first.
_DEPTH_BAND = 150


class Node(NamedTuple):
    """A dataset as a slot sees it. Parents are positions in the stage's list of nodes."""

    recipe: Recipe
    parents: tuple[int, ...]
    cache: Cache | None
    site: str
    depth: int


class Evaluation:
    """One task's walk over its stage. Inside its `with` block, user code has a TaskContext."""

    def __init__(self, env: TaskEnv, nodes: list[Node]) -> None:
        self.env = env
        self.workspace = env.workspace
        self._nodes = nodes
        self._blocks = BlockClient(env)
        self._finished: dict[tuple[int, int], Spool] = {}
        self._updates = b""

    def __enter__(self) -> "Evaluation":
        task_context.enter(self.env)
        accumulators.open_scope()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._updates += accumulators.close_scope(keep=error is None)
        finally:
            task_context.leave()
        if error:
            blame(error, self._nodes[-1].site)

    def updates(self) -> bytes:
        """What the task has added to accumulators, apart from what went with cached blocks."""
        return self._updates

    def result(self) -> Iterator[Any]:
        """The rows of the task's own partition."""
        root = (len(self._nodes) - 1, self.env.task.partition)
        if self._nodes[-1].depth >= _DEPTH_BAND:
            for deep in self._band_crossings(root):
                self._finished[deep] = spooled(self._rows(*deep), self.workspace)
        return self._rows(*root)

    def _band_crossings(self, root: tuple[int, int]) -> list[tuple[int, int]]:
        crossings, seen, stack = set(), {root}, [root]
        while stack:
            position, partition = stack.pop()
            node = self._nodes[position]
            if (block := self._block(node, partition)) and self._blocks.is_located(block):
                continue
            for parent, index in node.recipe.reads(partition):
                read = (node.parents[parent], index)
                if self._nodes[read[0]].depth // _DEPTH_BAND < node.depth // _DEPTH_BAND:
                    crossings.add(read)
                if read not in seen:
                    seen.add(read)
                    stack.append(read)
        return sorted(crossings)

    def _block(self, node: Node, partition: int) -> BlockId | None:
        return self._blocks.block_id(node.cache.id, partition) if node.cache else None

    def _rows(self, position: int, partition: int) -> Iterator[Any]:
        if (position, partition) in self._finished:
            return iter(self._finished[position, partition])
        node = self._nodes[position]
        block = self._block(node, partition)
        if block is None:
            return self._compute(node, partition)
        blocks = MappedBlockClient(self.env) if node.cache and node.cache.mapped else self._blocks
        if batches := blocks.read(block):
            return chain.from_iterable(map(self.env.counts.input_batch, batches))
        return chain.from_iterable(self._compute_block(node, block, blocks))

    def _compute(self, node: Node, partition: int) -> Iterator[Any]:
        def inputs(parent: int, index: int) -> Iterator[Any]:
            return self._rows(node.parents[parent], index)

        try:
            return iter(node.recipe.compute(partition, inputs, self))
        except Exception as error:
            blame(error, node.site)
            raise

    def _compute_block(self, node: Node, block: BlockId, blocks: BlockClient) -> Batches:
        """A partition is stored whole before any of it is used, however little the task wants."""
        assert node.cache is not None
        accumulators.open_scope()
        complete = False
        try:
            path, fingerprint = blocks.write(self._compute(node, block[2]))
            complete = True
        finally:
            updates = accumulators.close_scope(keep=complete)
        level = node.cache.level
        facts = BlockFacts(
            block, os.path.getsize(path), fingerprint, level.useMemory, level.useDisk, updates
        )
        kept, batches = blocks.store(facts, path, level.replication)
        if not kept:
            self._updates += updates
        return batches
