"""CSV with options given: inference, header names, the modes, RDDs, and the bytes written."""

import glob
import itertools
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
numbers = itertools.count()


def read(text, schema=None, **options):
    path = Path(f"in{next(numbers)}.csv").absolute()
    path.write_bytes(text.encode())
    return spark.read.options(**options).csv(str(path), schema)


def show(frame):
    print(frame.schema.simpleString(), [tuple(row) for row in frame.collect()])


def write(frame, **options):
    folder = str(Path(f"out{next(numbers)}").absolute())
    frame.coalesce(1).write.options(**options).csv(folder)
    print([Path(part).read_bytes() for part in glob.glob(f"{folder}/part-*")])


show(read("+1| 1|1.|1d|1e2|1,000|99999999999999999999|-Inf|inf|0x1F|TRUE\n", sep="|", inferSchema=True))
show(read("1,1,2024-01-05,1\n3000000000,true,2024-01-05 10:00:00,1.5\n", inferSchema=True))
show(read("05/01/2024,05/01/2024 10:00\n", inferSchema=True, dateFormat="dd/MM/yyyy", timestampFormat="dd/MM/yyyy HH:mm"))
show(read("2024-01-05 10:00:00,2024-01-05\n", inferSchema=True, timeZone="Asia/Tokyo", preferDate=False))
show(read('a,A,,NA, b \n1,"",,NA,"NA"\n', header=True, nullValue="NA"))
show(read(',"", x ," y "\n', emptyValue="E", ignoreTrailingWhiteSpace=True))
show(read('a||b~1||"x||y"~', sep="||", lineSep="~", header=True))
show(read('"ab"cd,"a\\\\b","a\\xb"\na"b,"c" ,"d\n', multiLine=False))
show(read("none,huge,1\n", "a DOUBLE, b FLOAT, c BINARY", nanValue="none", positiveInf="huge"))

FAULTY = "1,2\nx,3\n4\n5,6,7\n8,9,\n"
for mode in ("PERMISSIVE", "DROPMALFORMED"):
    frame = read(FAULTY, "a INT, b INT", mode=mode)
    show(frame)
    show(frame.select("b"))
    print(frame.count())
show(read(FAULTY, "a INT, bad STRING, b INT", columnNameOfCorruptRecord="bad"))
show(read('1,"open\n2,"shut"\n', "a INT, b STRING", mode="PERMISSIVE"))

lines = spark.sparkContext.parallelize(["a,b", "1,x", "a,b", "", '2,"y,z"'], 2)
show(spark.read.csv(lines, header=True, inferSchema=True))

texts = ["#a", "a\\b", 'a"b', 'a\\,"b', "", None, "a\nb", "a|b"]
frame = spark.createDataFrame([(text, text) for text in texts], "`a,x` STRING, b STRING")
write(frame, header=True)
write(frame, escape='"', sep="|", lineSep="\r\n")
write(frame, quoteAll=True, nullValue="NA", header=True)
write(frame, escapeQuotes=False, emptyValue="E")
typed = spark.sql(
    "SELECT 1e10 a, float('nan') b, 0.50 c, true d, DATE '2024-01-05' e, "
    "TIMESTAMP '2024-01-05 10:00:00.12' f, TIMESTAMP_NTZ '2024-01-05 10:00:00' g, "
    "INTERVAL '1 2' DAY TO HOUR h"
)
write(typed)
write(typed, timeZone="Asia/Tokyo", dateFormat="d MMM, yy")
spark.stop()
