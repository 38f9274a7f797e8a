"""Feature transformers on awkward data.

Run with real Spark, `spark-submit feature_cases.py feature_cases.jsonl` adds its missing answers.
"""

import json
import re
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

NAN, INF = float("nan"), float("inf")
LEARNED = [
    "labelsArray",
    "categorySizes",
    "mean",
    "std",
    "originalMin",
    "originalMax",
    "maxAbs",
    "median",
    "range",
    "idf",
    "docFreq",
    "numDocs",
    "vocabulary",
    "explainedVariance",
    "pc",
    "numFeatures",
    "categoryMaps",
]


def tables(linalg):
    dense, sparse = linalg.Vectors.dense, linalg.Vectors.sparse
    vector = "vector"

    def vectors(*values):
        return {"v": vector}, [(each,) for each in values]

    def column(kind, *values):
        return {"x": kind}, [(each,) for each in values]

    words = "array<string>"
    return {
        "mixed": (
            {"i": "int", "d": "double", "b": "boolean", "v": vector, "s": "string"},
            [
                (0, 0.0, False, sparse(3, [], []), "b"),
                (1, -2.5, True, dense(1, 0, 3), "a"),
                (0, 0.0, True, sparse(3, [0, 2], [0, 4]), "c"),
                (2, -0.0, False, dense(0, 7, 0), "a"),
            ],
        ),
        "kinds": (
            {
                "f": "float",
                "m": "decimal(9,2)",
                "l": "long",
                "t": "tinyint",
                "a.b": "int",
                "day": "date",
            },
            [
                (0.1, Decimal("1.10"), 2**53 + 1, 3, 1, date(2024, 1, 2)),
                (2.0, Decimal("7.25"), 4, 0, 2, date(2024, 1, 3)),
                (None,) * 6,
            ],
        ),
        "holes": (
            {"x": "double", "y": "int", "v": vector},
            [
                (1.0, 1, dense(1, 2)),
                (NAN, 2, dense(3, 4)),
                (None, 2, sparse(2, [1], [5])),
                (4.0, None, dense(NAN, 0)),
                (4.0, 7, None),
                (0.0, 0, dense(0, 0)),
                (-2.0, 7, dense(0, 1)),
            ],
        ),
        "labels": (
            {"s": "string", "t": "string"},
            list(
                zip(
                    ["b", "a", "", "c", "b", "Z", "c", "\uff5e", "\U0001f600"],
                    "xxyyzzzww",
                    strict=True,
                )
            ),
        ),
        "unseen": ({"s": "string", "t": "string"}, [("a", "x"), ("new", "y"), ("b", "new")]),
        "null labels": (
            {"s": "string", "t": "string"},
            [("a", None), (None, "x"), (None, "y"), ("b", "y")],
        ),
        "codes": ({"x": "double", "y": "int"}, [(0.0, 1), (2.0, 0), (1.0, 0), (2.0, 1)]),
        "large codes": ({"x": "double", "y": "int"}, [(0.0, 1), (3.0, 0), (9.0, 5)]),
        "negative": column("double", 1.0, -1.0),
        "fraction": column("double", 1.5, 0.0),
        "null": column("double", 1.0, None),
        "nan": column("double", 1.0, NAN),
        "only null": column("double", None, None),
        "zeros": column("double", 0.0, -0.0, 0.0),
        "no numbers": column("double"),
        "line": column("double", -INF, -1.0, -0.0, 0.0, 0.5, 1.0, 2.0, INF),
        "ties": column("double", 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 3.0, 8.0, 9.0, 10.0),
        "points": vectors(
            dense(1, 5, 0, -3),
            sparse(4, [1, 3], [5, 2]),
            dense(0, 5, 0, 0),
            sparse(4, [0, 1, 2], [8, 5, 0]),
            dense(-4, 5, 0, 9),
        ),
        "thin": vectors(
            sparse(8, [1], [2]), sparse(8, [1, 6], [-3, 4]), dense([0] * 8), sparse(8, [], [])
        ),
        "cloud": vectors(
            dense(2, 0, 3, 4, 5),
            sparse(5, [1, 3], [1, 7]),
            dense(4, 0, 0, 6, 7),
            dense(1, 2, -3, 0, 2),
            dense(0, 9, 1, 1, -2),
            dense(3, 3, 8, 1, 0),
        ),
        "nan vectors": vectors(
            dense(1, NAN, NAN), dense(NAN, 2, NAN), sparse(3, [0, 2], [3, NAN]), dense(-5, 4, NAN)
        ),
        "huge": vectors(dense(1e9, 1e-9), dense(1e9 + 2, 0), dense(1e9 + 4, 2e-9)),
        "forms": vectors(
            *(
                dense([1] * ones + [0] * (size - ones))
                for size in range(1, 10)
                for ones in range(size)
            )
        ),
        "one vector": vectors(dense(1, 0, -2, 4)),
        "null vector": vectors(dense(1, 2, 3, 4), None),
        "ragged": vectors(dense(1, 2, 3, 4), dense(1, 2), sparse(6, [5], [2])),
        "no vectors": vectors(),
        "text": column(
            "string",
            "Hi I heard  about Spark",
            "",
            " ",
            "  lead and trail  ",
            "a\tb\nc\x0bd\xa0e\u2003f",
            "İSTANBUL ΟΔΟΣ Straße",
            "x,y;;z,",
            "😀 é ab",
        ),
        "null text": column("string", "a", None),
        "words": column(
            words,
            ["a", "b", "c", "a"],
            [],
            ["a", "The", "the", "", "b"],
            ["a", "é😀", "I", "İ", "long word here"],
            ["b", "a", "a"],
        ),
        "counted": column(words, list("aaaabbc"), list("aab"), list("abbc"), [], list("acd")),
        "null words": column(words, ["a", None, "the", None], ["b"]),
        "no array": column(words, ["a"], None),
        "no words": column(words),
        "ints": column("array<int>", [1, 2, 1, -7], []),
        "longs": column("array<long>", [1, 2**40, -7]),
        "doubles": column("array<double>", [1.5, 0.0, -0.0, NAN]),
        "floats": column("array<float>", [1.5, 0.0, -0.0]),
        "flags": column("array<boolean>", [True, False, True]),
    }


def cases(f, linalg):
    """Each is a name, then the stage, the table to fit it on, and the table to transform."""
    found = {}

    def case(name, tables, **params):
        for table in tables.split(", "):
            shown = ", ".join(f"{key}={value!r}" for key, value in params.items())
            found[f"{name}({shown}) on {table}"] = (lambda: getattr(f, name)(**params), table)

    def chain(title, table, *stages):
        found[f"{title} on {table}"] = (
            lambda: [getattr(f, name)(**params) for name, params in stages],
            table,
        )

    def io(source, target="o"):
        return {"inputCol": source, "outputCol": target}

    def many(*sources):
        return {"inputCols": list(sources), "outputCols": [f"o{n}" for n in range(len(sources))]}

    def gather(*sources, into="o"):
        return {"inputCols": list(sources), "outputCol": into}

    x, v, s = io("x"), io("v"), io("s")
    modes = ("error", "skip", "keep")

    case("VectorAssembler", "mixed", **gather("i", "d", "b", "v"))
    case("VectorAssembler", "mixed", **gather("i", "d"))
    case("VectorAssembler", "mixed", **gather("i", "i", "b"))
    case("VectorAssembler", "mixed", **gather("i", "s"))
    case("VectorAssembler", "mixed", **gather("I"))
    case("VectorAssembler", "mixed", **gather("absent"))
    case("VectorAssembler", "mixed", **gather("i", into="d"))
    case("VectorAssembler", "mixed", **gather())
    case("VectorAssembler", "kinds", **gather("f", "m", "l", "t"), handleInvalid="keep")
    case("VectorAssembler", "kinds", **gather("`a.b`"), handleInvalid="keep")
    case("VectorAssembler", "ragged, no vectors, nan vectors, null vector", **gather("v"))
    for mode in modes:
        case("VectorAssembler", "nan", **gather("x"), handleInvalid=mode)
        case("VectorAssembler", "holes", **gather("x", "y"), handleInvalid=mode)
        case("VectorAssembler", "holes", **gather("y", "v"), handleInvalid=mode)
        chain(
            f"hint, assemble {mode}",
            "holes",
            ("VectorSizeHint", {"inputCol": "v", "size": 2, "handleInvalid": "optimistic"}),
            ("VectorAssembler", {**gather("x", "v"), "handleInvalid": mode}),
        )
        case("StringIndexer", "labels > unseen, null labels", **s, handleInvalid=mode)
        case("StringIndexer", "labels > unseen", **many("s", "t"), handleInvalid=mode)
        case("StringIndexer", "holes", **x, handleInvalid=mode)
        case("Bucketizer", "nan, null, negative", **x, splits=[0, 1, 2], handleInvalid=mode)
        case(
            "Bucketizer",
            "holes",
            **many("x", "y"),
            splitsArray=[[-INF, 0, INF], [0, 1.5, 7]],
            handleInvalid=mode,
        )
        case("QuantileDiscretizer", "holes", **x, numBuckets=3, handleInvalid=mode)
        case(
            "VectorIndexer",
            "points > one vector, points, nan vectors",
            **v,
            maxCategories=3,
            handleInvalid=mode,
        )
        case("VectorIndexer", "one vector > points", **v, handleInvalid=mode)
    for mode in ("error", "skip", "optimistic"):
        case(
            "VectorSizeHint",
            "ragged, null vector, points",
            inputCol="v",
            size=4,
            handleInvalid=mode,
        )

    for order in ("frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc", "other"):
        case("StringIndexer", "labels", **s, stringOrderType=order)
    case("StringIndexer", "mixed", **many("i", "d"))
    case("StringIndexer", "mixed", **io("b"))
    case("StringIndexer", "mixed", **io("v"))
    case("StringIndexer", "mixed", **io("s", "i"))
    case("StringIndexer", "mixed", **s, inputCols=["i"])
    case("StringIndexer", "mixed", inputCols=["i", "s"], outputCols=["o"])
    case("StringIndexer", "mixed", inputCols=["i", "s"], outputCols=["o", "o"])
    case("StringIndexer", "mixed", inputCol="s")
    case("StringIndexer", "kinds", **many("f", "m", "l"), handleInvalid="keep")
    case("StringIndexer", "labels > codes", **s)
    case("StringIndexer", "no numbers, only null, nan", **x, handleInvalid="keep")
    case("StringIndexer", "nan", **x)
    chain("index and back", "labels", ("StringIndexer", io("s", "n")), ("IndexToString", io("n")))
    case(
        "IndexToString",
        "codes, large codes, fraction, null, nan, negative",
        **x,
        labels=["a", "b", "c"],
    )
    case("IndexToString", "codes", **x)

    for drop in (True, False):
        for mode in ("error", "keep"):
            case(
                "OneHotEncoder",
                "codes, codes > large codes",
                **many("x", "y"),
                dropLast=drop,
                handleInvalid=mode,
            )
            chain(
                f"index, encode {drop} {mode}",
                "mixed",
                ("StringIndexer", {**io("s", "n"), "handleInvalid": mode}),
                ("OneHotEncoder", {**io("n"), "dropLast": drop, "handleInvalid": mode}),
            )
    for mode in ("error", "keep"):
        case(
            "OneHotEncoder",
            "codes > negative, codes > fraction, codes > null, codes > nan",
            **x,
            handleInvalid=mode,
        )
    case("OneHotEncoder", "negative, fraction, null, nan, zeros, no numbers", **x)
    case("OneHotEncoder", "mixed", **s)
    case("OneHotEncoder", "codes", **x, handleInvalid="skip")
    chain(
        "index, encode, assemble, slice",
        "mixed",
        ("StringIndexer", io("s", "n")),
        ("OneHotEncoder", io("n", "e")),
        ("VectorAssembler", gather("n", "e", "v", "d", into="all")),
        ("VectorSlicer", {**io("all"), "indices": [4], "names": ["e_b", "n"]}),
    )
    chain(
        "bucket, encode",
        "ties",
        ("Bucketizer", {**io("x", "n"), "splits": [0, 2, 1e7, INF]}),
        ("OneHotEncoder", io("n")),
    )
    chain(
        "binarize, encode, assemble",
        "ties",
        ("Binarizer", {**io("x", "n"), "threshold": 2}),
        ("OneHotEncoder", io("n", "e")),
        ("VectorAssembler", gather("n", "e")),
    )
    chain(
        "assemble, index, assemble",
        "mixed",
        ("VectorAssembler", gather("i", "b", "v", into="a")),
        ("VectorIndexer", {**io("a", "n"), "maxCategories": 2}),
        ("VectorAssembler", gather("n", "d")),
    )
    for name, params in (
        ("StandardScaler", {}),
        ("MinMaxScaler", {}),
        ("Normalizer", {}),
        ("Binarizer", {}),
        ("PolynomialExpansion", {}),
        ("IDF", {}),
        ("ElementwiseProduct", {"scalingVec": [1, 2]}),
    ):
        chain(
            f"assemble, {name}",
            "mixed",
            ("VectorAssembler", gather("i", "d", into="a")),
            (name, {**io("a"), **params}),
        )

    awkward = (
        "points, thin, nan vectors, huge, one vector, null vector, ragged, no vectors, points > "
        "thin, points > null vector"
    )
    for name in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "IDF"):
        case(name, awkward, **v)
        case(name, "codes", **x)
    case("StandardScaler", "doubles", **x)
    for center, scale in ((True, True), (True, False), (False, False)):
        case("StandardScaler", "points, nan vectors", **v, withMean=center, withStd=scale)
        case("RobustScaler", "points", **v, withCentering=center, withScaling=scale)
    case("RobustScaler", "cloud", **v, lower=0.1, upper=0.5)
    case("RobustScaler", "cloud", **v, lower=0.5, upper=0.5)
    case("MinMaxScaler", "points, thin", **v, min=-1, max=1)
    case("MinMaxScaler", "points", **v, min=1, max=1)
    case("IDF", "points, thin", **v, minDocFreq=2)
    for p in (1, 2, 3.5, INF, 0.5):
        case("Normalizer", "thin, points, nan vectors", **v, p=p)
    case("Normalizer", "ragged, null vector, huge, no vectors", **v)
    case("PCA", "cloud, thin, one vector, nan vectors, no vectors, cloud > points", **v, k=2)
    case("PCA", "cloud", **v, k=5)
    case("PCA", "cloud", **v, k=6)

    for strategy in ("mean", "median", "mode"):
        case("Imputer", "holes", **many("x", "y"), strategy=strategy)
        case("Imputer", "holes", **many("x", "y"), strategy=strategy, missingValue=0)
        case("Imputer", "kinds", **many("f", "m", "t"), strategy=strategy)
        case("Imputer", "only null", **x, strategy=strategy)
    case("Imputer", "holes", inputCols=["x", "y"], outputCols=["x", "y"])
    case("Imputer", "holes", inputCols=["x", "x"], outputCols=["a", "b"])
    case("Imputer", "holes", **io("x", "y"))
    case("Imputer", "mixed", **s)
    case("Imputer", "no numbers", **x)

    case("Bucketizer", "line", **x, splits=[-INF, -0.5, 0, 1, INF])
    case("Bucketizer", "codes", **x, splits=[0, 1e-5, 2])
    case("Bucketizer", "codes", **x, splits=[0, 2])
    case("Bucketizer", "codes", **x, splits=[0, 2, 2])
    case("Bucketizer", "codes", **io("x", "y"), splits=[0, 1, 2])
    case("Bucketizer", "mixed", **s, splits=[0, 1, 2])
    for buckets in (1, 2, 3, 5, 10, 20):
        case("QuantileDiscretizer", "ties", **x, numBuckets=buckets)
    case("QuantileDiscretizer", "line, zeros, only null, no numbers", **x, numBuckets=4)
    case("QuantileDiscretizer", "codes", **many("x", "y"), numBucketsArray=[3, 2])
    case("QuantileDiscretizer", "codes", **many("x", "y"), numBuckets=3)
    case("Binarizer", "line, nan, null", **x, threshold=0.5)
    case("Binarizer", "mixed", **io("i"))
    case("Binarizer", "mixed", **many("d", "v"), thresholds=[-1, 3])
    case("Binarizer", "codes", **many("x", "y"), threshold=1)
    case("Binarizer", "codes", **many("x", "y"))
    for threshold in (0, -1):
        case("Binarizer", "thin, points, nan vectors, ragged", **v, threshold=threshold)

    case("Tokenizer", "text, null text, codes", **x)
    case("RegexTokenizer", "text, null text", **x)
    case("RegexTokenizer", "text", **x, pattern=r"\W")
    case("RegexTokenizer", "text", **x, pattern=r"\w+", gaps=False, toLowercase=False)
    case("RegexTokenizer", "text", **x, pattern="[,; ]", minTokenLength=0)
    case("RegexTokenizer", "text", **x, pattern=r"(?=[a ])", minTokenLength=0)
    case("RegexTokenizer", "text", **x, minTokenLength=2)
    case("RegexTokenizer", "text", **x, pattern=r"[^\p{L}']+")
    case("RegexTokenizer", "labels", **io("t"), pattern="", minTokenLength=0)
    case("StopWordsRemover", "words, null words, no array, ints", **x)
    case("StopWordsRemover", "words", **x, caseSensitive=True)
    case("StopWordsRemover", "words", **x, stopWords=["THE", "", "É😀"])
    case("StopWordsRemover", "words", **x, stopWords=["i"], locale="tr")
    case("StopWordsRemover", "words", **x, stopWords=["\u0131"], locale="tr_TR")
    case("StopWordsRemover", "words", **x, stopWords=["\u0131"], locale="tr")
    case("StopWordsRemover", "words", **x, stopWords=[])
    case("VectorIndexer", "thin", **v, handleInvalid="keep")
    case("VectorAssembler", "forms", **gather("v"))
    case("Binarizer", "forms", **v)
    case("StopWordsRemover", "words", **many("x", "x"))
    for n in (1, 2, 5):
        case("NGram", "words", **x, n=n)
    case("NGram", "null words, no array, ints", **x)
    chain(
        "tokenize, filter, pair",
        "text",
        ("Tokenizer", io("x", "t")),
        ("StopWordsRemover", io("t", "f")),
        ("NGram", io("f")),
    )
    case("HashingTF", "words, null words, no array, ints, longs, doubles, floats, flags, text", **x)
    case("HashingTF", "words", **x, numFeatures=3)
    case("HashingTF", "words", **x, numFeatures=7, binary=True)
    case(
        "CountVectorizer",
        "counted, counted > words, words, null words, counted > null words, counted > no array, "
        "no words, ints",
        **x,
    )
    for params in (
        {"vocabSize": 2},
        {"minDF": 2},
        {"minDF": 0.7},
        {"maxDF": 3},
        {"maxDF": 0.6},
        {"minDF": 9},
        {"minDF": 3, "maxDF": 2},
        {"minTF": 2},
        {"minTF": 0.3},
        {"binary": True, "minTF": 2},
    ):
        case("CountVectorizer", "counted", **x, **params)
    chain(
        "hash, weigh", "words", ("HashingTF", {**io("x", "t"), "numFeatures": 8}), ("IDF", io("t"))
    )

    case("SQLTransformer", "codes", statement="SELECT *, x + y AS o FROM __THIS__ WHERE x > 0")
    case(
        "SQLTransformer",
        "codes",
        statement="SELECT count(*) n FROM __THIS__ a JOIN __THIS__ b ON a.y = b.y",
    )
    case("VectorIndexer", "thin, cloud, ragged, no vectors, points > thin", **v, maxCategories=4)
    case("VectorSlicer", "points, ragged, null vector", **v, indices=[3, 1])
    case("VectorSlicer", "points", **v, indices=[2])
    case("VectorSlicer", "points", **v, indices=[1, 1])
    case("VectorSlicer", "points", **v, names=["a"])
    case("VectorSlicer", "points", **v)
    case("ElementwiseProduct", "points, thin", **v, scalingVec=linalg.Vectors.dense(2, 0, 1, -0.5))
    for degree in (1, 2, 3):
        case("PolynomialExpansion", "points", **v, degree=degree)
    case("PolynomialExpansion", "ragged, nan vectors, thin", **v)
    case("Interaction", "mixed", **gather("i", "d", "b"))
    case("Interaction", "mixed", **gather("i", "d"))
    case("Interaction", "mixed", **gather("i", "v"))
    case("Interaction", "holes", **gather("x", "y"))
    chain(
        "index, interact",
        "mixed",
        ("StringIndexer", io("s", "n")),
        ("VectorAssembler", gather("i", "n", into="a")),
        ("OneHotEncoder", io("n", "e")),
        ("Interaction", gather("a", "n", "e", "d")),
    )
    chain(
        "binarize, interact",
        "mixed",
        ("VectorAssembler", gather("v", "i", into="a")),
        ("Binarizer", {**io("d", "n"), "threshold": -1}),
        ("Interaction", gather("a", "n", "i")),
    )
    case("FeatureHasher", "mixed", **gather("i", "d", "b", "s"))
    case(
        "FeatureHasher",
        "mixed",
        **gather("i", "d", "b", "s"),
        numFeatures=3,
        categoricalCols=["i", "d"],
    )
    case("FeatureHasher", "kinds", **gather("f", "m", "l"), categoricalCols=["m", "f"])
    case("FeatureHasher", "holes", **gather("x", "y"))
    case("FeatureHasher", "holes", **gather("v"))
    return found


def plain(value):
    """A value as JSON, with numbers rounded and the kind of each vector kept."""
    kind = type(value).__name__
    if kind == "SparseVector":
        return {"size": value.size, "at": plain(value.indices), "values": plain(value.values)}
    if kind in ("DenseVector", "DenseMatrix"):
        return {"dense": plain(value.toArray())}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in sorted(value.items())}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return f"{round(value, 11) + 0.0:.10g}"
    return str(value) if isinstance(value, Decimal | date) else value


class Cases:
    def __init__(self, spark, feature, linalg, types):
        self.spark, self.linalg, self.types = spark, linalg, types
        self.tables, self.cases, self.frames = tables(linalg), cases(feature, linalg), {}

    def frame(self, name):
        if name not in self.frames:
            columns, rows = self.tables[name]
            schema = self.types.StructType()
            for column, kind in columns.items():
                is_vector = kind == "vector"
                schema.add(
                    column,
                    self.linalg.VectorUDT() if is_vector else self.types.DataType.fromDDL(kind),
                )
            self.frames[name] = (
                self.spark.createDataFrame(rows, schema).coalesce(1).localCheckpoint()
            )
        return self.frames[name]

    def answer(self, name):
        """What the case learns and gives, up to its error if it has one."""
        make, table = self.cases[name]
        training, frame = self.frame(table.split(" > ")[0]), self.frame(table.split(" > ")[-1])
        given, answer = list(frame.schema), {}
        try:
            stages = make()
            for position, stage in enumerate(stages if isinstance(stages, list) else [stages]):
                model = stage
                if hasattr(stage, "fit"):
                    model = stage.fit(frame if position else training)
                    answer["model"] = re.sub("_[0-9a-f]{12}", "", repr(model))
                    answer |= {
                        key: plain(getattr(model, key))
                        for key in LEARNED
                        if hasattr(type(model), key)
                    }
                    if hasattr(model, "surrogateDF"):
                        answer["surrogates"] = plain(model.surrogateDF.first().asDict())
                    if hasattr(model, "splits") and model.isSet("splits"):
                        answer["splits"] = plain(model.getSplits())
                frame = model.transform(frame)
            made = [at for at, field in enumerate(frame.schema) if field not in given]
            rows = [plain([row[at] for at in made]) for row in frame.collect()]
            fields = [
                (
                    each.name,
                    each.dataType.simpleString(),
                    getattr(each.dataType, "containsNull", None),
                    each.nullable,
                    each.metadata,
                )
                for each in map(frame.schema.__getitem__, made)
            ]
            shown = re.sub("_[0-9a-f]{12}", "", json.dumps(plain(fields)))
            answer |= {"at": made, "fields": json.loads(shown), "rows": rows}
        except Exception as error:
            return answer, error
        return answer, None


def recorded(path):
    """Spark's answers by case."""
    lines = map(json.loads, Path(path).read_text().splitlines())
    return {answer.pop("case"): answer for answer in lines}


def record(path):
    from pyspark.ml import feature, linalg
    from pyspark.sql import SparkSession, types

    builder = SparkSession.builder.config("spark.sql.codegen.wholeStage", False)
    runner, known = Cases(builder.getOrCreate(), feature, linalg, types), recorded(path)
    with open(path, "a") as answers:
        for name in [name for name in runner.cases if name not in known]:
            answer, error = runner.answer(name)
            if error is not None:
                answer["error"] = type(error).__name__
                print(
                    name,
                    "\n   ",
                    [line[:230] for line in str(error).splitlines() if not line.startswith("\t")][
                        :3:2
                    ],
                    flush=True,
                )
            print(json.dumps({"case": name, **answer}), file=answers, flush=True)


if __name__ == "__main__":
    record(sys.argv[1])
