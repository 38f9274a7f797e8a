"""Join (x, x*x) from a file with (x, x*x+1), sum each pair, and save the multiples of ten.

Usage: join_squares.py FOLDER [DIVISOR]. It writes FOLDER/squares and FOLDER/multiples.
Each sum is 2*x*x + 1, which is odd, so ten keeps none of them: give 3 as the divisor to see some.
"""

import os
import sys

from pyspark import SparkContext

if len(sys.argv) not in (2, 3):
    sys.exit(__doc__)

folder = sys.argv[1]
divisor = int(sys.argv[2]) if len(sys.argv) > 2 else 10

with SparkContext(appName="join squares") as sc:
    numbers = sc.range(1000)
    numbers.map(lambda x: f"{x} {x * x}").saveAsTextFile(os.path.join(folder, "squares"))

    lines = sc.textFile(os.path.join(folder, "squares"))
    squares = lines.map(lambda line: tuple(map(int, line.split())))
    successors = numbers.map(lambda x: (x, x * x + 1))
    sums = squares.join(successors).mapValues(sum)
    multiples = sums.filter(lambda pair: pair[1] % divisor == 0).sortByKey()
    multiples.saveAsTextFile(os.path.join(folder, "multiples"))
    print(f"{multiples.count()} of {sums.count()} sums are multiples of {divisor}")
