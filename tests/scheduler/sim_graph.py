"""Graphs that satisfy the scheduler's protocols, built by hand or from a seed."""

import itertools
from dataclasses import dataclass, field

_dataset_ids = itertools.count()


@dataclass(eq=False)
class Cache:
    id: int
    copies: int = 1


@dataclass(eq=False)
class Dataset:
    """`layout` says how partitions map to the parents': aligned, union or coalesce."""

    partition_count: int
    parents: tuple = ()
    shuffles: tuple = ()
    layout: str = "aligned"
    cache: Cache | None = None
    barrier: bool = False
    min_cores: int = 0
    id: int = field(default_factory=lambda: next(_dataset_ids))

    def reads(self, partition):
        if self.layout == "aligned":
            return [(parent, partition) for parent in self.parents]
        inputs = [(p, index) for p in self.parents for index in range(p.partition_count)]
        return inputs[partition :: self.partition_count]

    def pipeline(self):
        return {self}.union(*(parent.pipeline() for parent in self.parents))

    def has_barrier(self):
        return any(dataset.barrier for dataset in self.pipeline())

    def upstream(self):
        """Every shuffle that it descends from."""
        direct = {shuffle for dataset in self.pipeline() for shuffle in dataset.shuffles}
        return direct.union(*(shuffle.task.dataset.upstream() for shuffle in direct))


@dataclass(eq=False)
class Task:
    dataset: Dataset
    cores: tuple = (1, 1)
    site: str = "job.py:1"
    shuffle_id: int | None = None


@dataclass(eq=False)
class Shuffle:
    id: int
    task: Task
    deterministic: bool = True


def shuffle_of(dataset, shuffle_id, cores=(1, 1), deterministic=True):
    return Shuffle(shuffle_id, Task(dataset, cores, shuffle_id=shuffle_id), deterministic)


def random_cores(rng):
    return rng.choice([(1, 1)] * 5 + [(2, 2), (1, 4)])


def random_graph(rng, most_gang_tasks):
    """Returns the datasets, upstream first, and the shuffles between them."""
    datasets, shuffles = [Dataset(rng.randint(1, 6))], []
    chance_of_random_output = rng.choice([0, 0.3, 0.8])

    def recent():
        return rng.choice(datasets[-3:])

    def shuffled(dataset):
        if shuffles and rng.random() < 0.2:
            return rng.choice(shuffles)
        deterministic = rng.random() >= chance_of_random_output
        shuffles.append(shuffle_of(dataset, len(shuffles), random_cores(rng), deterministic))
        return shuffles[-1]

    for number in range(rng.randint(1, 9)):
        parent, other = recent(), rng.choice(datasets)
        count = parent.partition_count
        reshapable = not (parent.has_barrier() or other.has_barrier())
        match rng.choice(["source", "map", "zip", "union", "coalesce", "barrier", "join", "", ""]):
            case "source":
                dataset = Dataset(rng.randint(0, 6))
            case "map":
                dataset = Dataset(count, (parent,), min_cores=rng.choice([0, 0, 0, 2]))
            case "zip" if other.partition_count == count:
                dataset = Dataset(count, (parent, other))
            case "union" if reshapable:
                dataset = Dataset(count + other.partition_count, (parent, other), layout="union")
            case "coalesce" if reshapable:
                dataset = Dataset((count + 1) // 2, (parent,), layout="coalesce")
            case "barrier" if count <= most_gang_tasks:
                dataset = Dataset(count, (parent,), barrier=True)
            case "join":
                dataset = Dataset(rng.randint(1, 6), shuffles=(shuffled(parent), shuffled(other)))
            case _:
                dataset = Dataset(rng.randint(1, 6), shuffles=(shuffled(parent),))
        if rng.random() < 0.3:
            dataset.cache = Cache(number, rng.choice([1, 1, 2]))
        datasets.append(dataset)
    return datasets, shuffles
