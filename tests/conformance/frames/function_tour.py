"""Call the functions whose arguments can be names, constants or lambdas, and print each name, type and value."""
import datetime as dt
from decimal import Decimal

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 1).getOrCreate()
df = spark.createDataFrame(
    [(2, 2.567, "Hello a World", "l", dt.date(2024, 1, 31), dt.datetime(2024, 3, 5, 6, 7, 8), [3, None, 1], {"i": 1, "b": 2}, '{"a": [1, 2], "b c": "x"}', Decimal("12.50"))],
    "i int, x double, s string, t string, d date, ts timestamp, a array<int>, m map<string,int>, j string, p decimal(5,2)",
)
many = spark.createDataFrame([(1, None, "b"), (2, 5, "a"), (3, 5, "b"), (4, 8, None)], "i int, v int, s string").coalesce(1)
lit, w = F.lit, Window.orderBy("i")
json_type = T.StructType().add("a", T.ArrayType(T.LongType())).add("b c", "string")


def report(frame, *columns):
    result = frame.select(*columns)
    for (name, kind), *values in zip(result.dtypes, *result.collect()):
        print(name, "|", kind, "|", *[f"{value:.9g}" if isinstance(value, float) else repr(value) for value in values])


report(
    df, F.log(2.0, "x"), F.log("x"), F.round("x"), F.bround("p", -1), F.ceil("x", 1), F.floor("p"), F.pow("i", 2), F.atan2(1, "x"), F.hypot("i", 2), F.pmod(-7, "i"),
    F.conv(lit("ff"), 16, 2), F.shiftleft("i", 1), F.bitwise_not("i"), F.negate("i"), F.sign("i"), F.width_bucket("x", lit(0), lit(10), 5), F.least("i", "x"),
    F.try_mod("i", lit(0)), F.nvl2("i", "s", "t"), F.equal_null("i", lit(None)), F.assert_true(F.col("i") > 0, "no"), F.call_function("UPPER", "t"), F.typeof("p"),
)
report(
    df, F.locate("l", "s", 4), F.instr("s", "t"), F.position("t", "s"), F.split("s", " "), F.split("s", " ", "i"), F.trim("s", lit("Hd")), F.ltrim("s", lit("H")), F.btrim("s"),
    F.overlay("s", "t", 2), F.mask("s"), F.mask("s", digitChar=lit("0"), otherChar=lit("_")), F.lpad("t", 3, "t"), F.repeat("t", "i"), F.replace("s", "t"), F.substring("s", "i", 3),
    F.substring_index("s", " ", -1), F.translate("s", "lo", "L"), F.format_string("%s-%d", "t", "i"), F.format_number("x", 1), F.concat_ws("s", "t", "t"), F.like("s", "t"),
    F.rlike("s", "t"), F.regexp_replace("s", "l+", "t"), F.regexp_extract_all("s", lit("(l+)")), F.regexp_instr("s", "t"), F.levenshtein("s", "t", 3), F.left("s", "i"),
    F.elt("i", "s", "t"), F.to_char("p", lit("99.9")), F.decode(F.encode("t", "utf-8"), "utf-8"), F.sha2("t", 224), F.hash("i", "s"), F.xxhash64("a"), F.str_to_map(lit("a:1,b")),
)
report(
    df, F.date_add("d", "i"), F.date_sub("d", 1), F.add_months("d", 1), F.datediff("ts", "d"), F.months_between("ts", "d"), F.next_day("d", "Mon"), F.trunc("d", "year"),
    F.date_trunc("day", "ts"), F.date_format("d", "d"), F.extract(lit("year"), "d"), F.date_part(lit("minute"), "ts"), F.timestamp_add("day", "i", "ts"),
    F.timestamp_diff("hour", "d", "ts"), F.unix_timestamp("ts"), F.from_unixtime("i"), F.to_date(lit("1.2.2024"), "d.M.yyyy"), F.to_timestamp("d"), F.try_to_timestamp("s"),
    F.from_utc_timestamp("ts", "Asia/Tokyo"), F.convert_timezone(None, lit("Asia/Tokyo"), "ts"), F.make_date(lit(2024), "i", "i"), F.make_dt_interval(hours="i"),
    F.make_timestamp(lit(2024), "i", "i", "i", "i", "p", lit("CET")), F.make_ym_interval(months="i").cast("string"), F.dayofweek("d"), F.last_day("ts"),
)
report(
    df, F.array(["i", "x"]), F.create_map("t", "i"), F.struct(["i", "t"]), F.named_struct(lit("k"), "i"), F.element_at("m", "i"), F.try_element_at("a", "i"), F.get("a", "i"),
    F.array_contains(F.array("t"), "l"), F.array_position("a", 1), F.array_insert("a", "i", 9), F.array_remove("a", 3), F.array_repeat("t", 2), F.array_join("a", "-", "t"),
    F.slice("a", "i", 2), F.sequence(lit(0), "i"), F.sort_array("a", False), F.arrays_zip("a", "a"), F.map_contains_key("m", "i"), F.size(F.map_concat([F.col("m"), F.create_map("t", "i")])),
)
lambdas = [
    F.transform("a", lambda v, n: v + n), F.filter("a", lambda v: v > F.col("i")), F.exists("a", lambda v: v.isNull()), F.forall("a", lambda v: v > 0),
    F.aggregate(F.array_compact("a"), lit(0), lambda total, v: total + v, lambda total: total * 2), F.zip_with("a", "a", lambda left, right: left * right),
    F.array_sort(F.array_compact("a"), lambda left, right: right - left), F.array_sort("a"), F.map_filter("m", lambda k, v: v > 1), F.transform_values("m", lambda k, v: F.upper(k))["b"],
    F.transform("a", lambda v: F.transform("a", lambda i: v + i + F.col("i"))), F.from_json("j", json_type), F.from_json("j", "map<string,string>")["a"], F.to_json(F.struct("i", "d"), {"dateFormat": "yyyy"}),
    F.get_json_object("j", "$.a[1]"), F.json_tuple("j", "b c"),
]
report(df, *[column.alias(f"c{n}") for n, column in enumerate(lambdas)])
report(df, F.posexplode("a").alias("at", "value"))
report(df, F.stack(lit(2), "i", "s", "i", "t"))
report(
    many, F.first("v", True), F.last("s"), F.first_value("v"), F.any_value("v", True), F.mode("v"), F.sum_distinct("v"), F.countDistinct("v", "s"), F.count(many["*"]),
    F.approx_count_distinct("v", 0.1), F.percentile("i", [0.5, 1.0]), F.percentile_approx("i", (0.5,)), F.product("i"), F.max_by("s", "v"), F.mean("v"), F.bit_or("i"),
    F.regr_count("v", "i"), F.length(F.listagg("s", "-")), F.length(F.listagg_distinct("s")),
)
report(many, *[column.over(w).alias(f"w{n}") for n, column in enumerate([F.lead("s", 1, "s"), F.lag("v"), F.nth_value("v", 1, True), F.ntile(3), F.cume_dist()])])
spark.stop()
