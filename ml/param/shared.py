"""Params that many stages have. Each mixin brings one, with its getter and setter."""

import _imp

from .converters import TypeConverters as TypeConverters
from .declare import (
    BOOL,
    FLOAT,
    FLOATS,
    INT,
    STRING,
    STRINGS,
    Check,
    above,
    at_least,
    between,
    one_of,
    param,
)
from .params import Param as Param
from .params import Params as Params


def _default_seed(owner: Params) -> int:
    # PySpark's: `hash` of the class's name under PYTHONHASHSEED=0, whatever this process has.
    digest = _imp.source_hash(0, type(owner).__name__.encode())
    return int.from_bytes(digest, "little", signed=True)


_INTERVAL = Check("-1, or at least 1", lambda value: value == -1 or value >= 1)
_THRESHOLDS = Check(
    "numbers above 0, of which one may be 0",
    lambda values: all(each >= 0 for each in values) and values.count(0) <= 1,
)
KEEPING_LEVELS = (
    *("DISK_ONLY", "DISK_ONLY_2", "DISK_ONLY_3", "OFF_HEAP"),
    *("MEMORY_ONLY", "MEMORY_ONLY_2", "MEMORY_ONLY_SER", "MEMORY_ONLY_SER_2"),
    *("MEMORY_AND_DISK", "MEMORY_AND_DISK_2", "MEMORY_AND_DISK_SER", "MEMORY_AND_DISK_SER_2"),
)


class HasInputCol(Params):
    inputCol = param(STRING, "the column to read.")


class HasInputCols(Params):
    inputCols = param(STRINGS, "the columns to read.")


class HasOutputCol(Params):
    outputCol = param(STRING, "the column to add.", lambda owner: f"{owner.uid}__output")


class HasOutputCols(Params):
    outputCols = param(STRINGS, "the columns to add.")


class HasFeaturesCol(Params):
    featuresCol = param(STRING, "the column of features.", "features")


class HasLabelCol(Params):
    labelCol = param(STRING, "the column of labels.", "label")


class HasPredictionCol(Params):
    predictionCol = param(STRING, "the column for predictions.", "prediction")


class HasProbabilityCol(Params):
    probabilityCol = param(STRING, "the column for each class's probability.", "probability")


class HasRawPredictionCol(Params):
    rawPredictionCol = param(STRING, "the column for each class's raw score.", "rawPrediction")


class HasVarianceCol(Params):
    varianceCol = param(STRING, "the column for the variance of a prediction.")


class HasWeightCol(Params):
    weightCol = param(STRING, "the column of rows' weights. Without one, each row weighs 1.")


class HasValidationIndicatorCol(Params):
    validationIndicatorCol = param(STRING, "the column that is true for rows held out to validate.")


class HasMaxIter(Params):
    maxIter = param(INT, "the most iterations (>= 0).", check=at_least(0))


class HasRegParam(Params):
    regParam = param(FLOAT, "the strength of the penalty (>= 0).", check=at_least(0))


class HasElasticNetParam(Params):
    elasticNetParam = param(
        FLOAT, "L1's share of the penalty: 0 is L2, 1 is L1.", 0.0, between(0, 1)
    )


class HasTol(Params):
    tol = param(FLOAT, "the change below which iterations stop (>= 0).", check=at_least(0))


class HasStepSize(Params):
    stepSize = param(FLOAT, "the size of each step of the optimizer (> 0).", check=above(0))


class HasFitIntercept(Params):
    fitIntercept = param(BOOL, "whether the model has an intercept.", True)


class HasStandardization(Params):
    standardization = param(BOOL, "whether the penalty applies to standardized features.", True)


class HasSolver(Params):
    solver = param(STRING, "the optimizer.", "auto")


class HasLoss(Params):
    loss = param(STRING, "the function to minimize.")


class HasSeed(Params):
    seed = param(
        INT, "what the random draws follow from.", _default_seed, between(-(2**63), 2**63 - 1)
    )


class HasThreshold(Params):
    threshold = param(
        FLOAT, "the probability above which class 1 is predicted.", 0.5, between(0, 1)
    )


class HasThresholds(Params):
    thresholds = param(
        FLOATS, "each class's t: the class with the largest p/t wins.", check=_THRESHOLDS
    )


class HasNumFeatures(Params):
    numFeatures = param(INT, "the number of features (> 0).", 262144, above(0))


class HasHandleInvalid(Params):
    handleInvalid = param(STRING, "what to do with invalid rows.", check=one_of("error", "skip"))


class HasRelativeError(Params):
    relativeError = param(FLOAT, "the precision of approximate quantiles.", 0.001, between(0, 1))


class HasDistanceMeasure(Params):
    distanceMeasure = param(
        STRING, "euclidean or cosine.", "euclidean", one_of("euclidean", "cosine")
    )


class HasCheckpointInterval(Params):
    checkpointInterval = param(
        INT, "iterations between checkpoints, or -1 for none.", check=_INTERVAL
    )


class HasAggregationDepth(Params):
    aggregationDepth = param(INT, "the depth of a tree of partial sums (>= 2).", 2, at_least(2))


class HasBlockSize(Params):
    blockSize = param(INT, "rows in a block (> 0).", check=above(0))


class HasMaxBlockSizeInMB(Params):
    maxBlockSizeInMB = param(FLOAT, "the size of a block of rows; 0 chooses one.", 0.0, at_least(0))


class HasParallelism(Params):
    parallelism = param(INT, "how many models are fitted at a time (>= 1).", 1, at_least(1))


class HasCollectSubModels(Params):
    collectSubModels = param(BOOL, "whether to keep every model that tuning fits.", False)


class HasIntermediateStorageLevel(Params):
    intermediateStorageLevel = param(
        STRING,
        "has no effect: training data is kept in mapped files.",
        "MEMORY_AND_DISK",
        one_of(*KEEPING_LEVELS),
    )
