"""A folder that an earlier minispark saved still loads, for every class."""

import json
import shutil

import pytest
from sample_models import ARCHIVE, classes_of, outputs, sample_rows

from minispark.ml import Estimator, Model, Transformer
from minispark.sql import SparkSession

MODELS = classes_of(Model)
UNFITTED = {
    name: kind
    for name, kind in (classes_of(Estimator) | classes_of(Transformer)).items()
    if name not in MODELS
}


@pytest.fixture(scope="module")
def rows():
    with SparkSession.builder.master("local[1]").getOrCreate() as spark:
        yield sample_rows(spark)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    shutil.unpack_archive(ARCHIVE, folder := tmp_path_factory.mktemp("saved"))
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_the_committed_sample_gives_what_it_gave_when_it_was_fitted(rows, saved, name):
    assert (saved / name).exists(), "Run tests/ml/sample_models.py with minispark-submit."
    expected = json.loads((saved / f"{name}.json").read_text())
    assert outputs(MODELS[name].load(saved / name), rows) == pytest.approx(expected, 1e-5, 1e-9)


@pytest.mark.parametrize("name", UNFITTED)
def test_an_unfitted_stage_is_loaded_with_its_uid_and_values(tmp_path, name):
    stage = UNFITTED[name]()
    stage.save(tmp_path / name)
    loaded = UNFITTED[name].load(tmp_path / name)
    assert (loaded.uid, loaded.explainParams()) == (stage.uid, stage.explainParams())
