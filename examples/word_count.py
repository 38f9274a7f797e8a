"""Print the ten most common words of some text files. Usage: word_count.py PATH"""

import re
import sys
from operator import add

from pyspark import SparkContext

if len(sys.argv) != 2:
    sys.exit(__doc__)

with SparkContext(appName="word count") as sc:
    words = sc.textFile(sys.argv[1]).flatMap(lambda line: re.findall(r"\w+", line.lower()))
    counts = words.map(lambda word: (word, 1)).reduceByKey(add)
    for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
        print(count, word)
