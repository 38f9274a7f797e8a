"""Settings are read as people write them, and a bad one is named."""

import pytest
from support import ROOT

from minispark import SparkConf, SparkContext
from minispark.configs import table
from minispark.configs.document import settings_page
from minispark.configs.properties import read_properties
from minispark.configs.settings import Settings
from minispark.errors import IllegalArgumentException, PySparkValueError


def test_the_settings_page_is_current():
    hint = "Run `python -m minispark.configs.document > docs/settings.md`."
    assert (ROOT / "docs/settings.md").read_text() == settings_page() + "\n", hint


@pytest.mark.parametrize("name", ["laptop.conf", "shared-cluster.conf"])
def test_a_sample_file_has_only_known_keys_and_good_values(name):
    values = Settings(read_properties(str(ROOT / "configs" / name))).values
    assert table.MASTER.name in values
    assert values.keys() <= table.SETTINGS.keys()


@pytest.mark.parametrize(
    ("setting", "text", "value"),
    [
        (table.EXECUTOR_MEMORY, "512", 512 << 20),
        (table.EXECUTOR_MEMORY, " 1.5 GiB ", 3 << 29),
        (table.MAX_RESULT_SIZE, "512", 512),
        (table.NETWORK_TIMEOUT, "2min", 120),
        (table.LOCALITY_WAIT, "3000", 3),
        (table.SPECULATION, "True", True),
        (table.SCHEDULER_MODE, "fair", "FAIR"),
    ],
)
def test_values_have_sparks_units(setting, text, value):
    assert Settings({setting.name: text})[setting] == value


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("spark.executor.memory", "lots", "'lots', but must be a size such as 512m"),
        ("spark.executor.memory", "4", "at least 64 MiB"),
        ("spark.executor.cores", "0", "a whole number from 1"),
        ("spark.default.parallelism", "2.5", "a whole number"),
        ("spark.memory.fraction", "0,6", "a number from 0.01 to 1"),
        ("spark.network.timeout", "soon", "a time such as"),
        ("spark.speculation", "yes", "true or false"),
        ("spark.files.ignoreCorruptFiles", "true", "would change the answer"),
    ],
)
def test_a_bad_value_is_an_error_that_names_the_setting(key, text, message):
    with pytest.raises(IllegalArgumentException, match=f"{key} .*{message}"):
        SparkContext(conf=SparkConf().set(key, text))
    assert SparkContext._active_spark_context is None


def test_values_that_contradict_each_other_are_an_error():
    with pytest.raises(ValueError, match=r"spark.task.cpus \(4\) must not be more than"):
        Settings({"spark.task.cpus": "4", "spark.executor.cores": "2"})


@pytest.mark.parametrize(
    "key",
    ["spark.executor.memroy", "spark.executors.memory", "Spark.Executor.Memory", "executor.memory"],
)
def test_a_near_miss_gets_a_suggestion(key):
    (warning,) = Settings({key: "1g"}).near_misses()
    assert warning.endswith("Did you mean spark.executor.memory?")


def test_other_settings_of_spark_and_of_the_script_get_no_warning():
    keys = """
        spark.myjob.input spark.executorEnv.HOME spark.sql.shuffle.partitions spark.driver.memory
        spark.kryoserializer.buffer spark.shuffle.spill.compress spark.broadcast.compress
        spark.yarn.executor.memoryOverhead spark.executor.extraLibraryPath spark.rpc.askTimeout
        spark.python.profile.dump spark.eventLog.rolling.enabled spark.task.reaper.enabled
        spark.yarn.queue spark.jars.ivy
        spark.shuffle.service.port spark.dynamicAllocation.shuffleTracking.timeout
        spark.driver.memoryOverheadFactor spark.driver.defaultJavaOptions spark.port.maxRetries
        spark.rpc.io.maxRetries spark.stage.maxAttempts spark.reducer.maxReqsInFlight
        spark.blacklist.enabled spark.shuffle.push.enabled spark.io.compression.lz4.blockSize
    """
    assert list(Settings(dict.fromkeys(keys.split(), "1")).near_misses()) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_properties_file_is_read_however_it_was_saved(tmp_path, newline):
    lines = [
        "\ufeff# comment",
        "! another",
        "",
        "  spark.a\tone two  ",
        "spark.b = x=y",
        "spark.c:café",
        "spark.d\xa0a,\\",
        "    b",
        "# a comment that ends in \\",
        "spark.e",
        "spark.f = a\\:b\\\\",
        "spark.g caf\\u00e9\\t.",
    ]
    (tmp_path / "a.conf").write_bytes(newline.join(lines).encode())
    assert read_properties(str(tmp_path / "a.conf")) == {
        "spark.a": "one two",
        "spark.b": "x=y",
        "spark.c": "café",
        "spark.d": "a,b",
        "spark.e": "",
        "spark.f": "a:b\\",
        "spark.g": "café\t.",
    }


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_properties_file_that_is_not_utf8_is_refused(tmp_path, encoding):
    (tmp_path / "a.conf").write_bytes("spark.app.name café".encode(encoding))
    with pytest.raises(PySparkValueError, match=r"a\.conf as UTF-8"):
        read_properties(str(tmp_path / "a.conf"))


def test_the_settings_of_one_context_can_start_the_next():
    with SparkContext("local[1]") as first:
        conf = first.getConf()
    assert conf.get("spark.submit.deployMode") == "client"
    assert list(Settings(dict(conf.getAll())).near_misses()) == []
    with SparkContext(conf=conf) as second:
        assert second.getConf().get("spark.app.id") != conf.get("spark.app.id")
