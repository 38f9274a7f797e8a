"""`csv_to_parquet` with inferSchema in place of a schema."""

import csv_to_parquet

prepare = csv_to_parquet.prepare


def run(spark, folder):
    """Infer the types, and convert."""
    return csv_to_parquet.run(spark, folder, infers=True)
