"""Make DataFrames of awkward Python, pandas and Arrow values, and take them out again."""
import array
import datetime as dt
import pickle
import warnings
from collections import OrderedDict, namedtuple
from decimal import Decimal as D

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

warnings.simplefilter("ignore")
spark = SparkSession.builder.config("spark.sql.session.timeZone", "Europe/Paris").getOrCreate()
make, sc = spark.createDataFrame, spark.sparkContext
Point = namedtuple("Point", "y x")
noon = dt.datetime(2024, 7, 1, 12, 0, 0, 5)

for name, build in {
    "anything as text": lambda: make([(1e10, True, D("1.5"), [1, "a"], dt.date(2020, 1, 1))], "a string, b string, c string, d string, e string"),
    "mixed column": lambda: make([(1,), ("a",), (True,)]),
    "nested": lambda: make([([1, None], {"a": None, "b": 1}, dt.timedelta(-1, 5), array.array("i", [1]), bytearray(b"a"), Point(1, (2.0, "z")))]),
    "mixed elements": lambda: make([([1, "a"], OrderedDict(a=1))]),
    "late nested type": lambda: make([(Row(a=None, b=[]),), (None,), (Row(a="x", b=[[1.5], None]),)], ["s"]),
    "fewer names": lambda: make([(1, 2)], ["x"]),
    "renamed dicts": lambda: make([{"b": 1, "a": 2}], ["x", "y"]),
    "rows by position": lambda: make([Row(b=1, a=2), Row(a=3, b=4)]),
    "generator": lambda: make(((n, n * n) for n in range(3)), ("n", "square")),
    "decimals": lambda: make([(D("1.25"),), (D("-1.25"),), (D("NaN"),), (D("1E+1"),)], "a decimal(3,1)"),
    "times": lambda: make([(noon, noon, noon, dt.datetime(1, 1, 2))], "a date, b timestamp, c timestamp_ntz, d timestamp_ntz"),
    "array of values": lambda: make([[1, 2], [], None], "array<int>"),
    "unverified": lambda: make([(1,)], "a double", verifySchema=False),
    "no rows": lambda: make([], "a int, b map<string,array<date>>"),
    "same names": lambda: make([(1, 2)], "a int, a int"),
    "rdd of rows": lambda: sc.parallelize([Row(a=1, b=None), Row(a=2, b="x")], 3).toDF(),
    "rdd of values": lambda: make(sc.parallelize([1.5, None]), T.FloatType()),
    "numpy": lambda: make(np.array([1, 2], dtype="int32")),
    "pandas objects": lambda: make(pd.DataFrame({0: [{"a": 1}], 1: [[1]], "c": pd.Categorical(["x"]), "d": [D("1.50")], "t": [pd.Timedelta(1, "s")], "i": pd.array([None], dtype="Int16")})),
    "pandas times": lambda: make(pd.DataFrame({"naive": [noon], "zoned": pd.to_datetime([noon]).tz_localize("Asia/Tokyo"), "day": [noon.date()]})),
    "pandas cast": lambda: make(pd.DataFrame({"a": [1.0, None], "b": [1, 2], "m": [{"k": 1}, None]}), "a int, b double, m map<string,int>"),
    "pandas as text": lambda: make(pd.DataFrame({"a": [1, 2]}), "a string"),
    "arrow": lambda: make(pa.table({"at": [None, noon], "x": [1.0, float("nan")], "s": [None, {"p": [noon.date()]}], "l": [[1], [2, 3]]}).slice(1)),
    "scalars without a type": lambda: make([1, 2]),
    "numpy scalar": lambda: make([(np.int64(1),)]),
    "int and float": lambda: make([(1,), (2.5,)]),
    "empty list": lambda: make([([],)]),
    "int as double": lambda: make([(1,)], "a double"),
    "bool as int": lambda: make([(True,)], "a int"),
    "date as timestamp": lambda: make([(noon.date(),)], "a timestamp"),
    "too large": lambda: make([(300,)], "a byte"),
    "too many digits": lambda: make([(D("123.456"),)], "a decimal(3,1)"),
    "not a row": lambda: make([5], "a int"),
    "required field": lambda: make([((None,),)], "s struct<a: int not null>"),
    "fraction as int": lambda: make(pd.DataFrame({"a": [1.5]}), "a int"),
}.items():
    try:
        df = build()
        print(f"{name}: {df.schema.toDDL()} {df.collect()}")
    except Exception as error:
        print(f"{name}: {type(error).__name__} {error.getCondition()}")

every = spark.sql("""
    SELECT 1 a, int(NULL) b, true c, boolean(NULL) d, 'x' e, date'2020-01-01' f, timestamp'2020-06-01' g, timestamp_ntz'2020-01-01' h,
           1.5 i, array(1) j, map(1, 2) k, struct(1 a, timestamp'2020-06-01' t) l, interval 1 day m, NULL n, x'00' o, float(1) p""")
frame = every.toPandas()
print([kind.kind for kind in frame.dtypes], frame.drop(columns="l").iloc[0].map(str).tolist(), str(frame.l[0]["t"]))
print([kind.kind for kind in every.limit(0).toPandas().dtypes])
print(every.toArrow().schema.types, every.select("j", "k", "m", "n").toArrow().to_pylist())
print(every.first())
every.printSchema(1)
print(every.schema.treeString() == every.schema.treeString(2), every.select("l").schema.toNullable())

row = Row(a=1, b=[Row(c={"k": Row(d=2)})])
print(row.asDict(True), row["a"], row[-1], row[:1], "a" in row, 1 in row, row.__fields__, pickle.loads(pickle.dumps(row)))
print(Row("a", "b"), Row("a", "b")(1, 2), Row(1, 2) == Row(x=1, y=2), hasattr(row, "z"), type(every.first()) is Row)
constants = [2**40, 1e10, D("0.05"), D("1E+3"), noon.date(), noon, dt.timedelta(1, 5), b"a", [1, 2], np.int8(1), np.float32(1.5), float("nan")]
lits = spark.range(1).select(*map(F.lit, constants))
print(lits.dtypes, tuple(lits.first()))
spark.stop()
