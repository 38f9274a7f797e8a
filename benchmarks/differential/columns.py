"""The generated table, as SQL. Its first rows are ordinary, and the rest are edge cases."""

import functools
import random
from collections.abc import Callable
from typing import NamedTuple

ORDINARY_ROWS, EDGE_ROWS = 12, 20
ROWS = ORDINARY_ROWS + EDGE_ROWS
Draw = Callable[[random.Random], object]


class Kind(NamedTuple):
    type: str
    draw: Draw
    edges: list[object]


def one_of(*values: object) -> Draw:
    return lambda r: r.choice(values)


def whole(name: str, bits: int) -> Kind:
    top = 2 ** (bits - 1)
    return Kind(name, lambda r: r.randint(1, 11), [0, 1, -1, -top, top - 1, -7, top // 2, 55, -65])


def fraction(r: random.Random) -> str:
    return f"{r.uniform(-20, 100):.2f}"


def words(r: random.Random) -> str:
    return " ".join(r.choices(["a", "Bc", "spark", "x,y", "12", "AB-c", "o'k"], k=r.randint(1, 4)))


def day(r: random.Random) -> str:
    return f"{r.randint(1950, 2035)}-{r.randint(1, 12):02}-{r.randint(1, 28):02}"


def moment(r: random.Random) -> str:
    return f"{day(r)} {r.randint(0, 23):02}:{r.randint(0, 59):02}:{r.randint(0, 59):02}"


def array_of(draw: Draw) -> Draw:
    return lambda r: "array(" + ", ".join(str(draw(r)) for _ in range(r.randint(3, 5))) + ")"


def texts(ordinary: list[str], *edges: str) -> Kind:
    return Kind("string", one_of(*ordinary), ["", *edges])


FLOATS = ["NaN", "Infinity", "-Infinity", "0.0", "-0.0", "1", "-1", "0.5", "2.5", "-1.5", "1e-7"]
DAYS = ["0001-01-01", "9999-12-31", "1970-01-01", "1969-12-31", "2024-02-29", "1582-10-10"]
MOMENTS = [
    *("0001-01-02 00:00:00", "9999-12-30 23:59:59.999999", "1969-12-31 23:59:59.5", "1970-01-01"),
    *("2024-03-10 02:30:00", "2024-03-10 10:00:00", "2024-11-03 01:30:00", "2024-11-03 09:30:00"),
    *("2024-02-29 12:00:00.000001", "2023-01-31 23:59:59.999", "1883-11-18 12:00:00"),
]
TIMES = ["00:00:00", "23:59:59.999999", "12:00:00.5", "00:00:00.000001"]
TEXTS = [
    *(
        "",
        " ",
        "  a b  ",
        "Straße éÖ",
        "東京タワー",
        "😀 ok 🚀",
        "a\tb\nc\n",
        "İıǅΣ ΑΣ",
        "e\u0301a",
    ),
    *(
        "%_\\",
        "a,b,,c,",
        "aaaa",
        "a",
        "x" * 70,
        "A\x00b",
        "\u00a0a\u2003",
        "Hi there. It's 3.5! ok?",
    ),
]
NAN = "double('NaN')"

KINDS = {
    "i8": whole("tinyint", 8),
    "i16": whole("smallint", 16),
    "i32": whole("int", 32),
    "i64": whole("bigint", 64),
    # Safe as a size or a position.
    "n": Kind("int", lambda r: r.randint(1, 3), [0, 1, -1, 2, -2, 5, -5, 12, 31, 60, 64]),
    "f32": Kind("float", fraction, [*FLOATS, "3.4028235e38", "1.4e-45", "16777217", "0.1"]),
    "f64": Kind(
        "double", fraction, [*FLOATS, "1.7976931348623157e308", "4.9e-324", "1e19", "1e10"]
    ),
    "dec": Kind(
        "decimal(10,2)", fraction, [0, 1, -1, "99999999.99", "-99999999.99", 0.01, 2.5, -0.5]
    ),
    "wide": Kind(
        "decimal(38,10)", fraction, [0, -1, "9" * 28, "-" + "9" * 28 + ".5", "1e-10", 2.5]
    ),
    "flag": Kind("boolean", one_of("true", "false"), ["true", "false"]),
    "s": Kind("string", words, list(TEXTS)),
    "part": texts(["a", " ", ",", "c", "ar"], "aa", "é", "😀", "東", "%", "b,", "\n"),
    "b": Kind(
        "binary", words, ["X''", "X'00'", "X'FF80'", "X'C3'", "X'F09F9880'", f"X'{'AB' * 70}'"]
    ),
    "d": Kind("date", day, [*DAYS, "2023-01-31", "2021-01-03", "2024-12-30", "2024-03-10"]),
    "ts": Kind("timestamp", moment, list(MOMENTS)),
    "ntz": Kind("timestamp_ntz", moment, list(MOMENTS)),
    "dt": Kind(
        "interval day to second",
        lambda r: f"{r.randint(0, 40)} {r.randint(0, 23)}:30:01.5",
        ["0 0:0:0", "-0 0:0:0.000001", "-1 0:0:0", "1 0:0:0", "50000 0:0:0", "-3 12:00:00"],
    ),
    "ym": Kind(
        "interval year to month",
        lambda r: f"{r.randint(0, 5)}-{r.randint(1, 11)}",
        ["0-0", "-0-1", "1-0", "-2-6", "1000-0"],
    ),
    "digits": Kind(
        "string",
        lambda r: r.randint(1, 11),
        [
            "",
            " 7 ",
            "-3",
            "+4",
            "1.5",
            "1e2",
            "abc",
            "NaN",
            "inf",
            "0",
            "1d",
            "0x1F",
            "٣",
            "007",
            ".",
        ],
    ),
    "stamp": Kind(
        "string",
        moment,
        [
            *DAYS,
            "",
            "2024",
            "2024-2-3",
            "2023-02-29",
            "2024-01-01T01:02:03Z",
            "x",
            " 2024-01-05 ",
            "2024-01-01 25:00:00",
            "2024-01-01 01:02:03.123456789+05:30",
            "2024-03-10 02:30:00",
        ],
    ),
    "tm": Kind("time(6)", lambda r: moment(r)[11:], list(TIMES)),
    "tm3": Kind("time(3)", lambda r: moment(r)[11:], list(TIMES)),
    "clock": texts(
        ["01:02:03", "23:00:59"],
        *(*TIMES, "1:2", "T1:2:3", "12", "T12", " 1:02:03 ", "24:00:00", "1:2:3 PM", "12:30 am"),
        *("01:02:03Z", "1:2:3.", "1:2:3.123456789", "13:00 PM"),
    ),
    "truth": texts(["true", "false"], "T", "yes", " n ", "1", "0", "2", "on"),
    "tz": texts(["UTC", "Asia/Tokyo", "America/New_York"], "+05:30", "PST", "GMT-3", "Mars", "utc"),
    "layout": texts(
        ["yyyy-MM-dd HH:mm:ss"], "yy/M/d", "EEE MMM", "h:mm a", "D Q", "SSS XXX", "'a'G"
    ),
    "unit": texts(["year", "MM", "week", "quarter"], "DAY", "hour", "second", "millisecond", "x"),
    "wday": texts(["Mon", "TU", "friday"], "sun", " Mon", "x"),
    "regex": texts(
        ["(a)", "(\\w+) ", "([a-c])(.)"], "(x)?", "(^.)", "(.$)", "(\\p{L}+)", "(?i)(B)", "("
    ),
    "wild": texts(["%a%", "_", "Bc%"], "%", "\\%%", "__", "%é_", "a\\", "%\n"),
    "coded": texts(
        ["4142", "ff00", "QUJD"], "F", "zz", "QQ==", "QQ=", "Q Q", "é", "IE======", "ie"
    ),
    "url": texts(
        ["http://u:p@a.b:80/c/d?x=1&y=2#f", "https://a.org/?y=%20+"],
        *("a b", "/p?x=", "mailto:a@b", "http://[::1]/", "http://é.fr/é", "%", "%E9", "%C3%A9"),
    ),
    "json": texts(
        ['{"a": 1, "b": [1, 2], "c": {"d": "x"}}', '{"a": 2.5, "b": []}', "[1, null, {}]"],
        *("null", "{", '{"a": null}', '"é"', "1e3", '{"a": "x", "a": 2}', "[]", "{'a': 1}"),
    ),
    "csv": texts(["1,a", "2,b c"], ",", "x,y", "1", "1,a,b", '3,"a,b"', " 4 , é"),
    "xml": texts(
        ['<r n="2"><v>4</v><v>1.5</v><w>hi</w></r>', "<r><v>-7</v><w>a<i>b</i></w></r>"],
        *(
            "<r/>",
            "<r>",
            "<r><v>é&amp;</v><v/></r>",
            "<r><v> 3 </v></r>",
            "<r><v>99999999999</v></r>",
        ),
        *("<r><v>1e2</v></r>", "<r><v><![CDATA[<]]>x</v><!--c--></r>", '<r xmlns="u"><v>1</v></r>'),
    ),
    "ints": Kind(
        "array<int>",
        array_of(lambda r: r.randint(1, 6)),
        ["array()", "array(NULL)", "array(1, NULL, 1, NULL)", "array(2147483647, -2147483648, 0)"],
    ),
    "doubles": Kind(
        "array<double>",
        array_of(fraction),
        ["array()", f"array({NAN}, 1, {NAN}, NULL)", "array(0D, -0D)", "array(-0D, double('inf'))"],
    ),
    "floats": Kind(
        "array<float>",
        lambda r: f"array({fraction(r)}, {fraction(r)}, {fraction(r)})",
        [
            "array()",
            "array(0, 0, 0)",
            "array(1, NULL, 2)",
            f"array({NAN}, 1, 2)",
            "array(1e30, 1, 0)",
        ],
    ),
    "strings": Kind(
        "array<string>",
        array_of(one_of("'a'", "'Bc'", "'c'", "','")),
        ["array()", "array('')", "array(NULL, 'a')", "array('é', 'z', '😀', '\uffee', '', 'é')"],
    ),
    "lists": Kind(
        "array<array<int>>",
        array_of(array_of(lambda r: r.randint(1, 2))),
        [
            "array()",
            "array(array())",
            "array(NULL, array(1))",
            "array(array(1), array(NULL), array())",
        ],
    ),
    "pairs": Kind(
        "array<struct<k:int,v:string>>",
        lambda r: f"array(struct({r.randint(4, 9)}, 'a'), struct({r.randint(1, 3)}, 'b'))",
        [
            "array()",
            "array(NULL)",
            "array(struct(NULL, 'a'), struct(1, NULL))",
            "array(struct(1, 'b'), struct(1, 'a'), struct(1, 'b'))",
        ],
    ),
    "m": Kind(
        "map<string,int>",
        lambda r: f"map('{r.choice('abc')}', {r.randint(1, 9)}, '{r.choice('defghijklmno')}', 2)",
        ["map()", "map('', NULL)", "map('é', -1, 'a', 2147483647)"],
    ),
    "rec": Kind(
        "struct<k:int,v:string>",
        lambda r: f"struct({r.randint(1, 3)}, '{r.choice('ab')}')",
        ["struct(NULL, NULL)", "struct(1, NULL)", "struct(NULL, 'é')", "struct(-1, '')"],
    ),
}


def literal(kind: Kind, value: object) -> str:
    text = "NULL" if value is None else str(value)
    if value is not None and "<" not in kind.type and not text.startswith("X'"):
        text = "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\0", "\\u0000") + "'"
    return f"CAST({text} AS {kind.type})"


@functools.cache
def column(name: str) -> list[str]:
    """A literal for each row. `x_2` is another column of the kind `x`."""
    kind, r = KINDS[name.removesuffix("_2")], random.Random(name)
    ordinary = [kind.draw(r) for _ in range(ORDINARY_ROWS)]
    ordinary[r.randrange(1, ORDINARY_ROWS)] = None
    edges = [*kind.edges, None]
    edges += r.choices(kind.edges, k=EDGE_ROWS - len(edges))
    r.shuffle(edges)
    return [literal(kind, value) for value in ordinary + edges]


def table(names: list[str], rows: list[int]) -> str:
    """Some rows of some columns, with the row's `id` and its group `g`."""
    cells = [[str(row), str(row // 4), *(column(name)[row] for name in names)] for row in rows]
    listed = ", ".join(f"({', '.join(row)})" for row in cells)
    return f"VALUES {listed} AS t({', '.join(['id', 'g', *names])})"
