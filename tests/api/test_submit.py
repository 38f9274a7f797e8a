"""minispark-submit takes spark-submit's command lines, and scripts with PySpark's imports."""

import zipfile

import pytest


def test_a_job_prints_nothing_but_its_own_output_and_need_not_stop_its_context(submit):
    run = submit("""
        from pyspark import SparkContext
        sc = SparkContext()
        print(sc.master, sc.appName, sc.range(9).distinct().sortBy(abs).count())
    """)
    assert (run.stdout, run.stderr, run.returncode) == ("local[*] job.py 9\n", "", 0)


def test_the_script_gets_its_arguments_untouched_and_sets_the_exit_code(submit):
    words = ["--", "--master", "x", "-h", "", "a b"]
    run = submit("import sys; print(__name__, sys.argv[1:]); sys.exit(3)", arguments=words)
    assert (run.stdout, run.returncode) == (f"__main__ {words}\n", 3)


def test_later_sources_of_settings_win(submit, tmp_path):
    for name, source, keys in [
        ("spark-defaults.conf", "defaults", "abcd"),
        ("my.conf", "file", "bcd"),
    ]:
        (tmp_path / name).write_text("".join(f"spark.x.{key} {source}\n" for key in keys))
    script = """
        from pyspark import SparkConf, SparkContext
        sc = SparkContext(conf=SparkConf().set("spark.x.d", "script"))
        print(*(sc.getConf().get(f"spark.x.{key}") for key in "abcd"), sc.appName)
    """
    options = "--name flag --conf spark.app.name=conf -c spark.x.c=a=b --conf=spark.x.d=conf"
    options += " --properties-file my.conf"
    run = submit(script, *options.split(), env={"SPARK_CONF_DIR": str(tmp_path)})
    assert run.stdout == "defaults file a=b script flag\n"


def test_flags_for_the_jvm_are_accepted(submit):
    options = "--deploy-mode client --driver-memory 2g --driver-java-options -Dx=y --jars a.jar"
    script = "import pyspark; print(pyspark.SparkConf().get('spark.driver.memory'))"
    run = submit(script, *options.split(), "--verbose", "--conf", "spark.my.password=hunter2")
    assert run.stdout == "2g\n"
    assert "spark.driver.extraJavaOptions=-Dx=y\n" in run.stderr
    assert "hunter2" not in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--executor-memory lots", "spark.executor.memory is 'lots', but must be a size"),
        ("--conf spark.speculation", "--conf takes KEY=VALUE"),
        ("--properties-file gone.conf", "Cannot read gone.conf"),
        ("--deploy-mode cluster", "cluster needs --master spark://host:port. With local[*],"),
        ("--deploy-mode cluster --master k8s://https://host:6443", "host:port. With k8s,"),
        ("--deploy-mode cluster --master ray", "host:port. With ray,"),
        ("--deploy-mode far", "spark.submit.deployMode is 'far', but must be client or cluster"),
        ("--status driver-1", "give either a script, or one of --status"),
        ("--mastre local", "unrecognized arguments: --mastre"),
        ("gone.py", "there is no file gone.py"),
    ],
)
def test_a_bad_command_line_is_refused_before_the_script_starts(submit, options, message):
    run = submit("print('started')", *options.split())
    assert (run.stdout, run.returncode) == ("", 2)
    assert message in run.stderr.splitlines()[-1]


def test_a_near_miss_is_one_warning(submit):
    run = submit("import pyspark; pyspark.SparkContext()", "--conf", "spark.executor.memroy=1g")
    (warning,) = run.stderr.splitlines()
    assert warning.endswith("Did you mean spark.executor.memory?")
    assert run.returncode == 0


@pytest.mark.parametrize("master", ["local[1]", "local-cluster[1,1,512]"])
def test_modules_beside_the_script_and_in_py_files_reach_tasks(submit, tmp_path, master):
    (tmp_path / "beside.py").write_text("import pyspark\nWORD = pyspark.StorageLevel.__name__")
    (tmp_path / "note.txt").write_text("note")
    with zipfile.ZipFile(tmp_path / "deps.zip", "w") as archive:
        archive.writestr("zipped/__init__.py", "WORD = 'zipped'")
    script = """
        import beside, pathlib, pyspark, zipped
        def words(_):
            note = pathlib.Path(pyspark.SparkFiles.get("note.txt"))
            return beside.WORD, zipped.WORD, note.read_text()
        print(*pyspark.SparkContext().range(1).map(words).first())
    """
    run = submit(script, "--master", master, "--py-files", "deps.zip", "--files", "note.txt")
    assert (run.stdout, run.stderr) == ("StorageLevel zipped note\n", "")


def test_the_imports_of_ordinary_pyspark_scripts_work(submit):
    run = submit("""
        from pyspark import *
        import pyspark.storagelevel
        from py4j.protocol import Py4JJavaError
        from pyspark import cloudpickle
        from pyspark.accumulators import AccumulatorParam
        from pyspark.core.rdd import RDD
        from pyspark.errors import AnalysisException, PySparkKeyError, PySparkException
        from pyspark.errors.exceptions.captured import IllegalArgumentException
        from pyspark.rdd import PipelinedRDD, portable_hash
        from pyspark.resource import ResourceProfileBuilder
        from pyspark.resultiterable import ResultIterable
        from pyspark.serializers import AutoBatchedSerializer, CompressedSerializer
        from pyspark.serializers import PickleSerializer

        sc = SparkContext("local[1]", "name", serializer=MarshalSerializer(), batchSize=2)
        print(sc.version == __version__ == pyspark.version.__version__, sc.serializer)
        for serializer in (sc.serializer, CompressedSerializer(PickleSerializer())):
            print(serializer.loads(serializer.dumps([1])))
        print(CPickleSerializer().loads(cloudpickle.dumps(lambda: 2))())
        key = ("a", None)
        print(sc.parallelize([key]).map(portable_hash).first() == portable_hash(key))
        try:
            sc.range(1).map(lambda n: 1 / n).count()
        except Py4JJavaError as error:
            assert isinstance(error, pyspark.errors.PySparkException)
            print("ZeroDivisionError" in str(error))
    """)
    assert run.stderr == ""
    assert run.stdout == "True MarshalSerializer()\n[1]\n[1]\n2\nTrue\nTrue\n"


def test_a_module_that_minispark_lacks_is_named(submit):
    run = submit("from pyspark.mllib.linalg import Vectors")
    assert run.stderr.endswith("minispark has no counterpart of pyspark.mllib.\n")
    assert "no DStreams" in submit("from pyspark.streaming import StreamingContext").stderr
    assert run.stderr.count("File ") == 1
