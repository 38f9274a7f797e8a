"""A constant argument runs in DuckDB, and a varying one often in Python. Both must agree."""

import random

import pytest

from minispark.catalyst.errors import AnalysisException
from minispark.sql import SparkSession

ATOMS = [*"ab .é", r"\w", r"\s", r"\W", "[^a]", "[a-é]", "(a|ab)", "(b?)", "(?i:B)", "(?:a|)"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\z", "|"]
COUNTS = ["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,2}"]


@pytest.fixture(scope="module")
def session():
    session = SparkSession.builder.master("local[1]").getOrCreate()
    yield session
    session.stop()


def words(rng, alphabet, count):
    return ["".join(rng.choices(alphabet, k=rng.randrange(7))) for _ in range(count)]


def assert_paths_agree(session, call, constants, texts):
    """`call` has `{}` for the argument, which is given as a constant and then as a column."""
    rows = [(text, *constants) for text in texts] + [(None,) * (1 + len(constants))]
    names = [f"c{n}" for n in range(len(constants))]
    session.createDataFrame(rows, ["v", *names]).createOrReplaceTempView("texts")
    pairs = ", ".join(f"{call.format(f':{name}')}, {call.format(name)}" for name in names)
    values = dict(zip(names, constants, strict=True))
    for text, *results in session.sql(f"SELECT v, {pairs} FROM texts", values).collect():
        for constant, fast, slow in zip(constants, results[::2], results[1::2], strict=True):
            assert fast == slow, (text, constant)


@pytest.mark.parametrize(
    "call",
    [
        "v RLIKE {}",
        "regexp_extract(v, {}, 0)",
        "regexp_extract_all(v, '(' || {} || ')', 1)",
        "regexp_replace(v, {}, '<$0>')",
        "regexp_count(v, {})",
        "split(v, {})",
    ],
)
def test_re2_and_python_agree_on_random_patterns(session, call):
    rng = random.Random(call)

    def piece():
        return rng.choice(ANCHORS) if rng.random() < 0.2 else rng.choice(ATOMS) + rng.choice(COUNTS)

    patterns = ["".join(piece() for _ in range(rng.randint(1, 4))) for _ in range(50)]
    assert_paths_agree(session, call, patterns, words(rng, "aaabbB  é\n\r", 60))


def test_like_agrees_with_and_without_escapes(session):
    rng = random.Random(1)
    patterns = words(rng, ["a", "é", "%", "%", "_", r"\%", r"\_", r"\\"], 60)
    assert_paths_agree(session, "v LIKE {}", patterns, words(rng, "aaé%_\\\n", 100))


@pytest.mark.parametrize(
    "call", ["substring(v, {}, 3)", "substring(v, 2, {})", "substring_index(v, ',', {})"]
)
def test_positions_agree(session, call):
    assert_paths_agree(session, call, list(range(-8, 9)), words(random.Random(2), "a,é😀", 60))


def test_an_empty_match_does_not_cut_a_character_in_two(session):
    assert session.sql("SELECT regexp_replace('😀', '', '-')").first()[0] == "-😀-"


@pytest.mark.parametrize("pattern", [r"(?<=a{1,3})b", r"\p{IsGreek}", r"(?U)\w", r"\Ga"])
def test_a_pattern_without_a_translation_is_refused(session, pattern):
    with pytest.raises(AnalysisException, match="UNSUPPORTED_FEATURE"):
        session.sql("SELECT 'a' RLIKE ?", [pattern])
