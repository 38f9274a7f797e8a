"""Counting the words of a learned vocabulary, and weighing counts by how rare their words are."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException
from ...sql import DataFrame
from ...sql import functions as F
from ..arrays import Array
from ..attributes import Attribute, vector_metadata
from ..base import Estimator, Model
from ..blocks import vector_size, with_column
from ..builtin import BuiltIn
from ..columns import checked_vectors
from ..linalg import DenseVector, VectorUDT
from ..param.declare import BOOL, FLOAT, INT, above, at_least, param
from ..param.shared import HasInputCol, HasOutputCol
from ..schemas import column_named, no_rows, require_new
from .entries import only, owners, summed
from .scalers import ScalerModel, ScalerParams, multiplied
from .stages import summary
from .terms import flattened, mapped, present, require_words


class _CountVectorizerParams(HasInputCol, HasOutputCol):
    vocabSize = param(INT, "the most words to learn (> 0).", 2**18, above(0))
    minDF = param(
        FLOAT,
        "the fewest documents that a learned word is in; below 1, a share of them.",
        1.0,
        at_least(0),
    )
    maxDF = param(
        FLOAT,
        "the most documents that a learned word is in; below 1, a share of them.",
        2.0**63,
        at_least(0),
    )
    minTF = param(
        FLOAT,
        "the count in a document below which a word is ignored; below 1, a share of its words.",
        1.0,
        at_least(0),
    )
    binary = param(BOOL, "whether every count that is kept becomes 1.", False)


class CountVectorizer(Estimator["CountVectorizerModel"], _CountVectorizerParams, BuiltIn):
    """Learns the most frequent words. Equally frequent ones are in alphabetical order."""

    def _fit(self, dataset: DataFrame) -> CountVectorizerModel:
        name = self.getInputCol()
        require_words(dataset, name)
        require_new(dataset, self.getOutputCol())
        documents = dataset.select(present(dataset, name).alias("words"))
        if self.isSet("minDF") or self.isSet("maxDF"):
            counts = self._common_enough(documents)
        else:
            counts = documents.select(F.explode("words")).groupBy("col").count()
        top = counts.orderBy(F.desc("count"), "col").limit(self.getVocabSize())
        return self._fitted(CountVectorizerModel([row[0] for row in top.select("col").collect()]))

    def _common_enough(self, documents: DataFrame) -> DataFrame:
        """The counts of the words that are in a suitable number of documents."""
        bounds = self.getMinDF(), self.getMaxDF()
        total = documents.count() if min(bounds) < 1 else 1
        fewest, most = (each if each >= 1 else each * total for each in bounds)
        if most < fewest:
            raise IllegalArgumentException(
                f"minDF asks for {fewest:g} documents, more than the {most:g} of maxDF."
            )
        # One pass counts both ways: a document's words are followed by its distinct ones.
        twice = F.posexplode(F.concat("words", F.array_distinct("words")))
        is_repeat = F.col("pos") >= F.col("size")
        words = documents.select(F.size("words").alias("size"), twice).groupBy("col")
        counts = words.agg(F.count_if(~is_repeat).alias("count"), F.count_if(is_repeat).alias("in"))
        return counts.filter(F.col("in").between(fewest, most))


class CountVectorizerModel(Model, _CountVectorizerParams, BuiltIn):
    """Counts the words of its vocabulary in a sparse vector."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self._vocabulary = list(vocabulary)

    @classmethod
    def from_vocabulary(
        cls,
        vocabulary: Sequence[str],
        inputCol: str,
        outputCol: str | None = None,
        minTF: float | None = None,
        binary: bool | None = None,
    ) -> Self:
        """A model that counts these words."""
        if not 0 < len(set(vocabulary)) == len(vocabulary):
            raise IllegalArgumentException("A vocabulary needs one word or more, each once.")
        model = cls(vocabulary).setParams(
            inputCol=inputCol, outputCol=outputCol, minTF=minTF, binary=binary
        )
        return model.setParams(vocabSize=len(vocabulary))

    @property
    def vocabulary(self) -> list[str]:
        """The word that each element counts."""
        return list(self._vocabulary)

    def _data(self) -> Mapping[str, Any]:
        return {"vocabulary": self._vocabulary}

    def __repr__(self) -> str:
        return summary(self, vocabularySize=len(self._vocabulary))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, fewest, binary = self.getInputCol(), self.getMinTF(), self.getBinary()
        require_words(dataset, name)
        size, known = len(self._vocabulary), {word: at for at, word in enumerate(self._vocabulary)}

        def counted(column: pa.Array) -> pa.Array:
            counts, words = flattened(column, name)
            positions = mapped(words, lambda word: known.get(word, -1), np.int32)
            found = positions >= 0
            vectors = summed(len(column), size, owners(counts)[found], positions[found])
            if fewest != 1:
                needed = fewest if fewest > 1 else (fewest * counts).repeat(vectors.counts)
                vectors = only(vectors, vectors.values >= needed)
            return (
                vectors._replace(values=np.sign(vectors.values)) if binary else vectors
            ).column()

        metadata = vector_metadata([Attribute()] * size)
        return with_column(dataset, self.getOutputCol(), VectorUDT(), counted, [name], metadata)


class _IDFParams(ScalerParams):
    minDocFreq = param(
        INT, "the number of documents below which a term weighs 0 (>= 0).", 0, at_least(0)
    )


class IDF(Estimator["IDFModel"], _IDFParams, BuiltIn):
    """Learns each term's weight: log((documents + 1) / (documents with the term + 1))."""

    def _fit(self, dataset: DataFrame) -> IDFModel:
        name = self._checked_input(dataset)
        size = vector_size(dataset, name)
        batches = dataset.select(column_named(dataset, name)).to_arrow_rdd()
        counts = batches.mapPartitions(functools.partial(_document_counts, name, size)).treeReduce(
            np.add
        )
        if not (total := counts[-1]):
            raise no_rows(name)
        holders, is_kept = counts[:-1], counts[:-1] >= self.getMinDocFreq()
        weights = np.where(is_kept, np.log((total + 1) / (holders + 1)), 0)
        return self._fitted(IDFModel(weights=weights, holders=holders * is_kept, total=total))


def _document_counts(name: str, size: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Array]:
    """How many documents have each term, and last how many there are."""
    counts = np.zeros(size + 1, np.int64)
    for batch in batches:
        vectors, _ = checked_vectors(batch.column(0), name, size)
        np.add.at(counts, vectors.positions()[vectors.values > 0], 1)
        counts[-1] += len(batch)
    yield counts


class IDFModel(ScalerModel, _IDFParams):
    """Multiplies each term's count by its weight."""

    @property
    def idf(self) -> DenseVector:
        """Each term's weight."""
        return DenseVector(self._measures["weights"].copy())

    @property
    def docFreq(self) -> list[int]:
        """How many documents have each term, or 0 where that is below `minDocFreq`."""
        return list(map(int, self._measures["holders"]))

    @property
    def numDocs(self) -> int:
        """How many documents there were."""
        return int(self._measures["total"])

    def __repr__(self) -> str:
        return summary(self, numDocs=self.numDocs, numFeatures=self._size)

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        return functools.partial(multiplied, name, self._measures["weights"])
