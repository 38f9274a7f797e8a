"""What `pyspark.ml.feature` offers."""

from ..refusals import refusals_of
from .assembler import VectorAssembler, VectorSizeHint
from .buckets import Binarizer, Bucketizer, QuantileDiscretizer
from .elementwise import ElementwiseProduct, Normalizer, VectorSlicer
from .hashing import FeatureHasher, HashingTF
from .imputer import Imputer, ImputerModel
from .one_hot import OneHotEncoder, OneHotEncoderModel
from .pca import PCA, PCAModel
from .products import Interaction, PolynomialExpansion
from .scalers import (
    MaxAbsScaler,
    MaxAbsScalerModel,
    MinMaxScaler,
    MinMaxScalerModel,
    RobustScaler,
    RobustScalerModel,
    StandardScaler,
    StandardScalerModel,
)
from .sql_transformer import SQLTransformer
from .string_indexer import IndexToString, StringIndexer, StringIndexerModel
from .term_weights import IDF, CountVectorizer, CountVectorizerModel, IDFModel
from .tokens import NGram, RegexTokenizer, StopWordsRemover, Tokenizer
from .vector_indexer import VectorIndexer, VectorIndexerModel

__all__ = [
    "IDF",
    "PCA",
    "Binarizer",
    "Bucketizer",
    "CountVectorizer",
    "CountVectorizerModel",
    "ElementwiseProduct",
    "FeatureHasher",
    "HashingTF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "Interaction",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "Normalizer",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "PCAModel",
    "PolynomialExpansion",
    "QuantileDiscretizer",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "SQLTransformer",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "Tokenizer",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "VectorSlicer",
]

__getattr__ = refusals_of(__name__)
