"""CSV files as people save them, faulty ones, and those that we write."""

import datetime as dt
import gzip
from decimal import Decimal

import pytest

from minispark.errors import PySparkException, SparkException
from minispark.sql import SparkSession
from minispark.sql import functions as F

CLEAN = 'id,item,price\n1,pen,1.5\n2,"ink, blue",7.0\n3,Crème,\n'
SCHEMA = "id INT, item STRING, price DOUBLE"
ROWS = [(1, "pen", 1.5), (2, "ink, blue", 7.0), (3, "Crème", None)]
SEMICOLONS = "id;item;price\n1;pen;1.5\n2;ink, blue;7.0\n3;Crème;\n"
SAVED_AS = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip("\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "blank rows": ",,\n" + CLEAN + ",,\n,,\n",
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "excel hint": "sep=;\n" + SEMICOLONS,
    "all quoted": '"id","item","price"\n"1","pen","1.5"\n"2","ink, blue","7.0"\n"3","Crème",""\n',
    "separator after each row": CLEAN.replace("\n", ",\n").replace("price,", "price"),
}


@pytest.fixture(scope="module")
def shared_session():
    session = SparkSession.builder.master("local[2]").getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def spark(shared_session):
    return shared_session.newSession()


@pytest.fixture
def read(spark, tmp_path):
    def read_files(*texts, schema=None, header=True, **options):
        for n, text in enumerate(texts):
            (tmp_path / f"{n}.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return spark.read.options(header=header, **options).csv(str(tmp_path), schema)

    return read_files


def rows_of(frame):
    return [tuple(row) for row in frame.collect()]


def error_of(read, *texts, **options):
    with pytest.raises(PySparkException) as caught:
        read(*texts, **options).collect()
    return str(caught.value)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_form_gives_the_clean_files_rows(read, form):
    inferred = read(SAVED_AS[form], inferSchema=True)
    assert inferred.dtypes == [("id", "int"), ("item", "string"), ("price", "double")]
    assert rows_of(inferred) == rows_of(read(SAVED_AS[form], schema=SCHEMA)) == ROWS


def test_both_ways_to_escape_a_quote_are_read(read):
    text = 'a,b\n"24"" screen","C:\\new\\"\n"say \\"hi\\"","x\\\\y"\n5" nail,"two\nlines"\n'
    assert rows_of(read(text)) == [
        ('24" screen', "C:\\new\\"),
        ('say "hi"', "x\\y"),
        ('5" nail', "two\nlines"),
    ]


def test_one_column_keeps_the_semicolons_of_its_values(read):
    assert rows_of(read("tags\na;b\nc;d\n1;2\n", skipRows=0)) == [("a;b",), ("c;d",), ("1;2",)]


@pytest.mark.parametrize("title", ["Stock list\n\n", "Stock list,,\n,,\n", "# Exported\n# by us\n"])
@pytest.mark.parametrize("table", [CLEAN, SEMICOLONS])
def test_a_title_is_named_with_the_option_that_skips_it(read, title, table):
    title = title.replace(",", table[2])
    assert "skipRows=2" in error_of(read, title + table)
    assert rows_of(read(title + table, skipRows=2, inferSchema=True)) == ROWS


def test_files_are_matched_by_their_headers(read):
    others = "Price ,ID,Item\n2.5,4,rug\n", "id,price\n5,3.5\n"
    expected = [*ROWS, (4, "rug", 2.5), (5, None, 3.5)]
    assert rows_of(read(CLEAN, *others, inferSchema=True)) == expected
    assert rows_of(read(CLEAN, *others, schema=SCHEMA)) == expected
    assert rows_of(read(CLEAN, *others, enforceSchema=True))[3] == ("2.5", "4", "rug")


def test_a_header_that_cannot_be_matched_is_an_error(read):
    assert "1.csv has row, id, item" in error_of(read, CLEAN, "row,id,item\n1,2,x\n")


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16", "UTF-16LE"])
def test_another_encoding_is_an_error_until_it_is_named(read, encoding):
    assert "0.csv is not UTF-8" in error_of(read, CLEAN.encode(encoding))
    assert rows_of(read(CLEAN.encode(encoding), encoding=encoding, inferSchema=True)) == ROWS


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("x1,a,1", "line 6: 'x1' in the column `id` is not a valid INT"),
        ("4,a,NA", "nullValue"),
        (" 4,a,1", "ignoreLeadingWhiteSpace"),
        ("4,a,1,5", "line 6: '4,a,1,5' has 4 fields, not 3"),
        ('4,"a,1\n5,"b",2', "line 6: a quote is not closed"),
    ],
)
def test_a_faulty_row_is_an_error_with_its_place_and_a_way_out(read, row, words):
    message = error_of(read, f"{CLEAN}\n{row}\n", schema=SCHEMA)
    assert words in message
    assert "mode=PERMISSIVE" in message


def test_failfast_is_caught_as_a_failed_job(read):
    with pytest.raises(SparkException, match="has 2 fields, not 3"):
        read(CLEAN + "4,rug\n", schema=SCHEMA, mode="FAILFAST").collect()


def test_a_stray_quote_is_handled_as_the_option_says(read):
    text = 'a,b\n"say "hi, there"",1\n'
    assert rows_of(read(text, unescapedQuoteHandling="STOP_AT_CLOSING_QUOTE")) == [
        ('say "hi, there"', "1")
    ]
    assert "line 2" in error_of(read, text, unescapedQuoteHandling="RAISE_ERROR", mode="PERMISSIVE")


def test_a_line_is_counted_from_the_start_of_a_file_that_is_split(spark, read):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "300k")
    text = "id,item,price\r\n" + '1,"two\nlines",1.5\r\n' * 40_000 + "2,pen,cheap\r\n"
    assert "line 80002:" in error_of(read, text, schema=SCHEMA)
    kept = read(text, schema=f"{SCHEMA}, _corrupt_record STRING")
    assert rows_of(kept.agg(F.count("price"), F.max("_corrupt_record"))) == [
        (40_000, "2,pen,cheap")
    ]


def test_a_decimal_comma_is_never_dropped(read):
    text, schema = "a;b\n3,20;1.234,5\n", "a DECIMAL(6,2), b DECIMAL(6,2)"
    assert "locale" in error_of(read, text, schema=schema)
    assert rows_of(read(text, schema=schema, mode="PERMISSIVE")) == [(None, None)]
    assert rows_of(read(text, schema=schema, locale="de-DE")) == [
        (Decimal("3.2"), Decimal("1234.5"))
    ]


def test_a_number_that_could_mean_two_things_is_not_guessed(read):
    text = "price;count\n19,99;12.000\n5,5;3\n"
    assert rows_of(read(text, inferSchema=True)) == [("19,99", "12.000"), ("5,5", "3")]
    assert "'12.000' in the column `b`" in error_of(read, text, schema="a STRING, b DOUBLE")
    assert rows_of(read("a;b\n19.99;12.000\n", inferSchema=True)) == [(19.99, 12.0)]


def test_a_spreadsheets_day_number_is_not_taken_for_a_year(read):
    assert "'45296' in the column `day`" in error_of(read, "day\n45296\n", schema="day DATE")


def test_inference_sees_a_late_value_in_any_task(spark, read):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "100k")
    text = "a,b,c,d\n" + "1,1,2024-01-05,true\n" * 20_000 + "3000000000,.5,2024-01-05 10:00:00,no\n"
    types = [kind for _, kind in read(text, inferSchema=True).dtypes]
    assert types == ["bigint", "double", "timestamp", "string"]


def test_a_compressed_file_is_read(spark, tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(SEMICOLONS.encode()))
    assert rows_of(spark.read.csv(str(tmp_path), header=True, inferSchema=True)) == ROWS


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"escape": '"', "lineSep": "\r\n", "multiLine": True},
        {"sep": "||", "quoteAll": True, "compression": "gzip"},
        {"sep": "\t", "encoding": "UTF-16"},
        {"nullValue": "NULL"},
    ],
    ids=str,
)
def test_what_is_written_is_read_back_whole(spark, tmp_path, options):
    texts = [" padded ", 'a\\",b\nc', "C:\\dir\\", '"', "#x", "é||ü", "\t", None]
    moments = [dt.datetime(2024, 1, 5, 10, 0, 0, micros) for micros in (0, 120_000, 123_456)]
    rows = [(text, moments[n % 3], n / 3) for n, text in enumerate(texts)] + [(None, None, None)]
    frame = spark.createDataFrame(rows, "s STRING, at TIMESTAMP, x DOUBLE")
    for name, part in (("all", frame), ("one", frame.select("s"))):
        part.write.options(header=True, **options).csv(str(tmp_path / name))
        back = spark.read.options(header=True, **options).csv(str(tmp_path / name), part.schema)
        assert back.collect() == part.collect()


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        (
            "to_csv(struct(array(1, null), map('k', 'v'), struct(1, 'x', null), x'6162', null))",
            '"[1,]",{k -> v},"{1, x,}",[61 62],',
        ),
        ("to_csv(struct(array(TIMESTAMP_NTZ '2024-01-05 10:00:00')))", "[2024-01-05T10:00:00.000]"),
        ("to_csv(struct(CAST(null AS INT)))", None),
        ("from_csv('a\\nb,c', 'a STRING, b STRING')", ("a\nb", "c")),
        ("from_csv('x,1', 'a INT, _corrupt_record STRING')", (None, "x,1")),
        ("schema_of_csv('1;;a', map('sep', ';'))", "STRUCT<_c0: INT, _c1: STRING, _c2: STRING>"),
    ],
)
def test_a_function_of_csv_gives_sparks_answer(spark, call, answer):
    assert spark.sql(f"SELECT {call}").first()[0] == answer


def test_from_csv_keeps_the_rows_of_a_long_column_in_line(spark):
    line = "CASE id % 5000 WHEN 1 THEN null WHEN 2 THEN '' ELSE id || ',5/1/2024' END"
    read = f"from_csv({line}, 'n BIGINT, day DATE', map('dateFormat', 'd/M/yyyy'))"
    rows = spark.range(10_000).selectExpr("id", f"{read} AS r")
    assert rows.where("r.n = id AND r.day = '2024-01-05'").count() == 9996


def test_a_character_that_the_encoding_lacks_is_an_error(spark, tmp_path):
    with pytest.raises(PySparkException, match="cannot hold '東'"):
        spark.sql("SELECT '東'").write.csv(str(tmp_path / "out"), encoding="ISO-8859-1")
    assert not (tmp_path / "out").exists()
