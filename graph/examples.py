"""The graph that GraphFrames' guide uses."""

from ..sql.session import SparkSession
from .graphframe import GraphFrame

_PEOPLE = {
    "Alice": 34,
    "Bob": 36,
    "Charlie": 30,
    "David": 29,
    "Esther": 32,
    "Fanny": 36,
    "Gabby": 60,
}
_TIES = [
    ("a", "b", "friend"),
    ("b", "c", "follow"),
    ("c", "b", "follow"),
    ("f", "c", "follow"),
    ("e", "f", "follow"),
    ("e", "d", "friend"),
    ("d", "a", "friend"),
    ("a", "e", "friend"),
]


class Graphs:
    """Small graphs to try things on."""

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def friends(self) -> GraphFrame:
        """Seven people, who follow and befriend each other."""
        people = [(name[0].lower(), name, age) for name, age in _PEOPLE.items()]
        return GraphFrame(
            self._spark.createDataFrame(people, ["id", "name", "age"]),
            self._spark.createDataFrame(_TIES, ["src", "dst", "relationship"]),
        )
