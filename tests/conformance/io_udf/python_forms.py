"""Every form of Python in a query: aggregates, cogroups, Arrow functions and table functions."""
import datetime as dt
import warnings
from dataclasses import dataclass
from typing import Iterator, Tuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.functions import PandasUDFType, arrow_udf, pandas_udf, udtf
from pyspark.sql.types import StructType
from pyspark.sql.udtf import AnalyzeResult, OrderingColumn, PartitioningColumn, SelectedColumn, SkipRestOfInputTableException

warnings.simplefilter("ignore")
spark = SparkSession.builder.config("spark.sql.session.timeZone", "Europe/Paris").getOrCreate()


def at(hour):
    return dt.datetime(2024, 3, 31, hour, tzinfo=dt.timezone.utc)


df = spark.createDataFrame(
    [("a", 1, 1.0, at(0), "x y"), ("a", 2, 2.0, at(1), ""), ("b", 3, 3.0, at(2), "z"), ("b", 4, None, None, None), (None, 5, 10.0, at(4), "p q r")],
    "k string, n int, v double, t timestamp, text string",
)
other = spark.createDataFrame([("a", 7), ("c", 8), (None, 9)], "k string, w long")
df.createOrReplaceTempView("df")


def show(frame):
    frame.orderBy(*[F.col(f"`{name}`") for name in frame.columns]).show(truncate=False)


@pandas_udf("double")
def weighted(v: pd.Series, w: pd.Series) -> float:
    return (v * w).sum() / w.sum()


@pandas_udf("array<int>", PandasUDFType.GROUPED_AGG)
def listed(n):
    return sorted(n)


@pandas_udf("long")
def total(parts: Iterator[pd.Series]) -> int:
    return sum(part.sum() for part in parts)


show(df.groupBy("k").agg(weighted("v", w="n"), listed("n")))
show(df.rollup("k").agg(total("n") + 1))
show(df.agg(weighted("v", "n")))
spark.udf.register("weighted", weighted)
show(spark.sql("SELECT n % 2 AS odd, weighted(w => n, v => v) AS mean FROM df GROUP BY 1 HAVING weighted(v, n) > 0"))
by_key = Window.partitionBy("k")
show(df.select("n", listed("n").over(by_key).alias("whole"), listed("n").over(Window.orderBy("n").rowsBetween(-1, 0)).alias("two"), F.sum("n").over(by_key).alias("sum")))


@pandas_udf("k string, n int, t timestamp", PandasUDFType.GROUPED_MAP)
def latest(pdf):
    return pdf.nlargest(1, "n")[["k", "n", "t"]]


def in_parts(key: Tuple, parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame({"k": [key[0]], "n": [sum(map(len, parts))]})


show(df.groupBy("k").apply(latest))
show(df.where("k IS NOT NULL").groupBy("k").applyInPandas(in_parts, "k string, n long"))
show(df.groupBy("k").cogroup(other.groupBy("k")).applyInArrow(lambda a, b: pa.table({"a": [len(a)], "b": [len(b)]}), "a long, b long"))
show(df.groupBy("k").applyInArrow(lambda key, table: pa.table({"n": [pc.sum(table["n"]).as_py()], "k": pa.array([key[0].as_py()], pa.string())}), "k string, n long"))
show(df.select("n", pandas_udf(lambda t: t.dt.hour, "int")("t").alias("hour"), pandas_udf(lambda t: t + pd.Timedelta(days=1), "timestamp")("t").alias("next")))


@arrow_udf("string")
def loud(text: pa.Array) -> pa.Array:
    return pc.utf8_upper(text)


@arrow_udf("double")
def product(batches: Iterator[Tuple[pa.Array, pa.Array]]) -> Iterator[pa.Array]:
    for a, b in batches:
        yield pc.multiply(a, b)


@arrow_udf("double")
def largest(v: pa.Array) -> float:
    return pc.max(v)


@F.udf(returnType="long")
def hinted(n: pd.Series) -> pd.Series:
    return n.astype("int64") * 2


show(df.select(loud("text"), product("v", "v"), hinted("n")))
show(df.groupBy("k").agg(largest("v")))


@udtf(returnType="word string, place int")
class Words:
    def eval(self, text, start=0):
        for place, word in enumerate((text or "").split(), start):
            yield word, place


spark.udtf.register("words", Words)
show(Words(F.lit("one two"), start=F.lit(1)))
show(spark.sql("SELECT n, w.* FROM df, LATERAL words(text, start => n) w WHERE place > 1"))
show(spark.sql("SELECT n, a, b FROM df JOIN LATERAL words(text) AS w(a, b)"))
show(spark.sql("SELECT n, word FROM df JOIN LATERAL words(text) ON place < n - 1"))
show(df.select("n", "text").lateralJoin(Words(F.col("text").outer())))


@udtf(returnType="k string, ns string")
class Gather:
    def __init__(self):
        self.rows = []

    def eval(self, row, most=9):
        self.rows.append(row)
        if len(self.rows) == most:
            raise SkipRestOfInputTableException

    def terminate(self):
        yield self.rows[0].k, str([row["n"] for row in self.rows])


spark.udtf.register("gather", Gather)
show(spark.sql("SELECT * FROM gather(TABLE(df) PARTITION BY k ORDER BY n DESC)"))
show(spark.sql("SELECT * FROM gather(TABLE(SELECT * FROM df WHERE n > 1) PARTITION BY (k, n > 3) ORDER BY (n, v))"))
show(spark.sql("SELECT * FROM gather(row => TABLE(df) WITH SINGLE PARTITION ORDER BY n, most => 3)"))
show(Gather(df.asTable().partitionBy("k").orderBy(df.n.desc())))


@dataclass
class Plan(AnalyzeResult):
    label: str = ""


@udtf
class Totals:
    @staticmethod
    def analyze(table, name):
        assert (table.isTable, name.isConstantExpression) == (True, True)
        return Plan(
            StructType().add("label", "string").add(name.value, table.dataType["n"].dataType),
            partitionBy=[PartitioningColumn("k")], orderBy=[OrderingColumn("n", ascending=False)],
            select=[SelectedColumn("k"), SelectedColumn("n"), SelectedColumn("n * 2", "twice")], label=name.value.upper(),
        )

    def __init__(self, plan):
        self.label, self.total = plan.label, 0

    def eval(self, row, name):
        self.total = self.total * 10 + row.twice

    def terminate(self):
        yield self.label, self.total


spark.udtf.register("totals", Totals)
show(spark.sql("SELECT * FROM totals(TABLE(df), 'sum')"))


@F.arrow_udtf(returnType="n int")
class Large:
    def eval(self, batch):
        yield pa.table({"n": batch["n"].filter(pc.greater(batch["n"], 3))})


show(Large(df.asTable()))
spark.stop()
