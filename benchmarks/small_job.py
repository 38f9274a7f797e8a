"""Start, run one small job and exit, on whichever engine provides `pyspark`.

With the argument `idle`, it then waits to be terminated.
"""

import signal
import sys

from pyspark import SparkContext

with SparkContext("local[2]") as sc:
    print(sc.parallelize(range(1000), 2).map(lambda x: x * x).sum(), flush=True)
    if sys.argv[1:] == ["idle"]:
        signal.pause()
