"""From text to arrays of words."""

import functools
import json
from collections.abc import Callable
from importlib import resources

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException
from ...sql import Column, DataFrame
from ...sql import functions as F
from ...sql.types import ArrayType, StringType
from ..base import Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import column_of
from ..param.declare import BOOL, INT, STRING, STRINGS, Check, at_least, param
from ..param.shared import HasInputCol, HasOutputCol
from ..schemas import appended, field_of, wrong_type
from .entries import owners, starts
from .stages import ColumnPairs
from .terms import arrays_of, flattened, mapped, present, require_words

_WORDS = ArrayType(StringType())


def _text_in(dataset: DataFrame, name: str) -> Column:
    if not isinstance(kind := field_of(dataset, name).dataType, StringType):
        raise wrong_type(name, "string", kind)
    return present(dataset, name)


class Tokenizer(Transformer, HasInputCol, HasOutputCol, BuiltIn):
    """Lowers text and cuts it at each white space, so two in a row give an empty word."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        text = _text_in(dataset, self.getInputCol())
        # Java's split drops the empty words at the end, unless the text is empty.
        trimmed = F.rtrim(F.regexp_replace(text, r"[\t-\r]", " "))
        is_blank = (trimmed == "") & (text != "")
        words = F.when(is_blank, F.array()).otherwise(F.split(F.lower(trimmed), " "))
        return appended(dataset, self.getOutputCol(), words.cast(_WORDS))


class RegexTokenizer(Transformer, HasInputCol, HasOutputCol, BuiltIn):
    """Cuts text at the matches of a regular expression, or takes the matches as its words."""

    pattern = param(STRING, "a regular expression in Java's syntax.", r"\s+")
    gaps = param(BOOL, "whether the pattern matches what is between words, or the words.", True)
    minTokenLength = param(INT, "the length below which a word is dropped (>= 0).", 1, at_least(0))
    toLowercase = param(BOOL, "whether to lower the text first.", True)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        text, pattern = _text_in(dataset, self.getInputCol()), F.lit(self.getPattern())
        text = F.lower(text) if self.getToLowercase() else text
        words = F.split(text, pattern) if self.getGaps() else F.regexp_extract_all(text, pattern, 0)
        if shortest := self.getMinTokenLength():
            words = F.filter(words, lambda word: _is_as_long(word, shortest))
        elif self.getGaps():
            ends = F.transform(words, lambda word, at: F.when(word != "", at + 1).otherwise(0))
            # Java's split drops the empty words at the end, unless the text is empty.
            words = F.slice(words, 1, F.when(text == "", 1).otherwise(F.array_max(ends)))
        return appended(dataset, self.getOutputCol(), words.cast(_WORDS))


def _is_as_long(word: Column, length: int) -> Column:
    if length == 1:
        return word != ""
    # Java counts a character beyond U+FFFF as two.
    counted = F.length(F.regexp_replace(word, "[\U00010000-\U0010ffff]", ".."))
    return (
        F.when(F.octet_length(word) < length, False)
        .when(F.length(word) >= length, True)
        .otherwise(counted >= length)
    )


@functools.cache
def _stop_words() -> dict[str, str]:
    text = resources.files(__package__).joinpath("stop_words.json").read_text("utf-8")
    lists: dict[str, str] = json.loads(text)
    return lists


def _turkish_lower(word: str) -> str:
    return word.replace("I\u0307", "i").replace("\u0130", "i").replace("I", "\u0131").lower()


class StopWordsRemover(Transformer, ColumnPairs, BuiltIn):
    """Drops common words from arrays of words."""

    stopWords = param(STRINGS, "the words to drop.", lambda _: _stop_words()["english"].split())
    caseSensitive = param(BOOL, "whether a word must match in case too.", False)
    locale = param(
        STRING,
        "whose rules lower the words, unless caseSensitive.",
        "en",
        Check(
            "a locale other than Lithuanian, whose rules minispark lacks",
            lambda name: name != "lt",
        ),
    )

    @staticmethod
    def loadDefaultStopWords(language: str) -> list[str]:
        """The stop words of a language, such as "english"."""
        if language not in (lists := _stop_words()):
            message = f"There are no stop words for {language} here, only for {', '.join(lists)}."
            raise IllegalArgumentException(message)
        return lists[language].split()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        lower = _turkish_lower if self.getLocale() in ("tr", "az") else str.lower
        fold = str if self.getCaseSensitive() else lower
        stops = frozenset(map(fold, self.getStopWords()))
        for source, target in self._pairs():
            require_words(dataset, source)
            function = functools.partial(_without, source, stops, fold)
            dataset = with_column(dataset, target, _WORDS, function, [source])
        return dataset


def _without(
    name: str, stops: frozenset[str], fold: Callable[[str], str], column: pa.Array
) -> pa.Array:
    counts, words = flattened(column, name)
    kept = mapped(words, lambda word: word is None or fold(word) not in stops, np.bool_)
    counts = np.bincount(owners(counts)[kept], minlength=len(counts))
    return arrays_of(counts, words.filter(column_of(kept)))


class NGram(Transformer, HasInputCol, HasOutputCol, BuiltIn):
    """Joins each run of `n` words with spaces. Fewer words than that give an empty array."""

    n = param(INT, "the number of words in each n-gram (>= 1).", 2, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self.getInputCol()
        require_words(dataset, name)
        function = functools.partial(_runs, name, self.getN())
        return with_column(dataset, self.getOutputCol(), _WORDS, function, [name])


def _runs(name: str, length: int, column: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    counts, words = flattened(column, name)
    length = min(length, len(words) + 1)
    runs = np.maximum(counts - (length - 1), 0)
    firsts = np.arange(runs.sum()) + (starts(counts) - starts(runs)).repeat(runs)
    members = words.take(column_of((firsts[:, None] + np.arange(length)).ravel()))
    members = members.fill_null("null") if members.null_count else members
    return arrays_of(runs, pc.binary_join(arrays_of(np.full(len(firsts), length), members), " "))
