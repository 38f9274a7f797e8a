"""How `version_1/*` were written. Never write them again: later releases must open them as is."""

import dataclasses
import datetime
import sys

from minispark import SparkContext


@dataclasses.dataclass(frozen=True)
class Reading:
    sensor: str
    celsius: float

    def fahrenheit(self):
        return self.celsius * 9 / 5 + 32


plain = [1, "é", None, b"\x00", ("key", [2.5]), {"day": datetime.date(2024, 2, 29)}]
with SparkContext("local[1]") as sc:
    records = sc.parallelize(plain, 1) + sc.parallelize([Reading("roof", 20.0)], 1)
    records.saveAsPickleFile(sys.argv[1])
