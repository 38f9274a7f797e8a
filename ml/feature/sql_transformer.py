"""A query as a stage."""

import uuid

from ...sql import DataFrame
from ..base import Transformer
from ..builtin import BuiltIn
from ..param.declare import STRING, param


class SQLTransformer(Transformer, BuiltIn):
    """Runs a query in which `__THIS__` stands for the input."""

    statement = param(STRING, "the query, such as SELECT *, a + b AS c FROM __THIS__.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        statement, spark = self.getStatement(), dataset.sparkSession
        view = f"this_{uuid.uuid4().hex}"
        # Dropping a view uncaches the DataFrame that it was made of, so that is not the input.
        dataset.select("*").createTempView(view)
        try:
            return spark.sql(statement.replace("__THIS__", view))
        finally:
            spark.catalog.dropTempView(view)
