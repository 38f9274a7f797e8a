"""A constant pattern runs in DuckDB where it can, and one in a column always runs in Python."""

import random

import pytest

from minispark.errors import AnalysisException, DateTimeException
from minispark.sql import SparkSession
from minispark.sql import functions as F

pytestmark = pytest.mark.shared_context

PATTERNS = [
    "yyyy-MM-dd HH:mm:ss",
    "yyyyMMddHHmm",
    "M/d/yy h:mm a",
    "dd MMMM yyyy H:mm:ss.SSSSSS",
    "dd/MMM/yyyy:HH:mm:ss Z",
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "yyyy-MM-dd HHX",
]


def damaged(text, rng):
    at = rng.randrange(len(text))
    return (
        text[:at] + rng.choice(["", " ", "Z", "-", "12", *"012369"]) + text[at + rng.randrange(2) :]
    )


@pytest.mark.parametrize("zone", ["UTC", "-03:30", "Australia/Lord_Howe"])
def test_a_pattern_means_the_same_as_a_constant_and_in_a_column(sc, zone):
    spark, rng = SparkSession(sc).newSession(), random.Random(zone)
    spark.conf.set("spark.sql.session.timeZone", zone)
    for pattern in PATTERNS:
        instants = [(rng.randrange(-(10**15), 4 * 10**15), pattern) for _ in range(100)]
        moment = F.timestamp_micros("us")
        written = (
            spark.createDataFrame(instants, "us long, p string")
            .select(F.date_format(moment, pattern), F.expr("date_format(timestamp_micros(us), p)"))
            .collect()
        )
        assert [row[0] for row in written] == [row[1] for row in written]
        texts = [row[0] for row in written]
        texts += [damaged(text, rng) for text in texts * 3]
        read = (
            spark.createDataFrame([(text, pattern) for text in texts], "s string, p string")
            .select(*[F.unix_micros(F.try_to_timestamp("s", p)) for p in (F.lit(pattern), "p")])
            .collect()
        )
        assert [row[0] for row in read] == [row[1] for row in read]
        assert None not in [row[0] for row in read[: len(written)]]


@pytest.mark.parametrize(
    "value", ["timestamp_micros(9223372036854775807)", "date_from_unix_date(2147483647)"]
)
def test_the_very_last_date_and_timestamp_fail_by_name(spark, value):
    with pytest.raises(DateTimeException, match="DATETIME_OVERFLOW"):
        spark.sql(f"SELECT string({value})").collect()


def test_a_file_pattern_that_the_legacy_parser_reads_otherwise_is_refused(spark, tmp_path):
    spark.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
    (tmp_path / "a.csv").write_text("01/02/99\n")
    with pytest.raises(AnalysisException, match="`yy` in the option dateformat"):
        spark.read.csv(tmp_path / "a.csv", "day date", dateFormat="dd/MM/yy").collect()


def test_milliseconds_taken_for_seconds_cannot_be_collected(spark):
    with pytest.raises(ValueError, match=r"year.* out of range"):
        spark.sql("SELECT timestamp(1711800000000)").collect()
