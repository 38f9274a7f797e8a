"""Hadoop's settings and AWS's variables reach every process, and no secret is shown."""

import sys
import traceback

import pytest
from support import Tally, wait_for

from minispark import TaskContext
from minispark.errors import IllegalArgumentException, PySparkException, SparkException
from minispark.sql import SparkSession
from minispark.storage.store_settings import StoreSettings

S3A = "spark.hadoop.fs.s3a."


def identities(s3):
    return {(each["key"], each["token"], each["region"]) for each in s3.requests()}


def test_f33_settings_reach_a_cluster_and_one_of_two_twins_is_published(
    cluster, s3, bucket, tmp_path
):
    cluster.conf |= {
        f"{S3A}endpoint": s3.url.removeprefix("http://"),
        f"{S3A}connection.ssl.enabled": "false",
        f"{S3A}path.style.access": "true",
        f"{S3A}endpoint.region": "eu-west-1",
        f"{S3A}access.key": "general-key",
        f"{S3A}secret.key": "general-secret",
        f"{S3A}bucket.{bucket[6:]}.access.key": "own-key",
        f"{S3A}bucket.{bucket[6:]}.session.token": "own-token",
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.multiplier": "1",
    }
    attempts = Tally(tmp_path / "attempts")

    def lines(index, _):
        attempt = TaskContext.get().taskAttemptId()
        yield from [attempt] * 1000 * index
        if index == 1:
            attempts.add(attempt)
            wait_for(lambda: len(attempts.counts()) == 2)

    s3.requests()
    sc = cluster.context
    sc.range(2, numSlices=2).mapPartitionsWithIndex(lines).saveAsTextFile(f"{bucket}/out")
    assert sc.textFile(f"{bucket}/out").collect() in [[each] * 1000 for each in attempts.counts()]
    assert identities(s3) == {("own-key", "own-token", "eu-west-1")}


def test_keys_can_change_while_the_application_runs(spark, s3, bucket):
    s3.client.put_object(Bucket=bucket[6:], Key="in", Body=b"line", ACL="public-read")
    s3.client.put_bucket_acl(Bucket=bucket[6:], ACL="public-read")
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()

    def key_used():
        s3.requests()
        assert spark.sparkContext.textFile(f"{bucket}/in", 1).collect() == ["line"]
        ((key, _, _),) = identities(s3)
        return key

    assert key_used() == "test-key"
    hadoop.set("fs.s3a.access.key", "second")
    hadoop.set("fs.s3a.secret.key", "secret")
    assert key_used() == "second"
    spark.conf.set("fs.s3a.access.key", "third")
    assert key_used() == "third"
    provider = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
    hadoop.set("fs.s3a.aws.credentials.provider", provider)
    assert key_used() is None
    with pytest.raises(IllegalArgumentException, match="is not supported"):
        hadoop.set("textinputformat.record.delimiter", ";")


def test_no_plan_error_or_listing_of_settings_shows_a_key(s3, bucket, capfd):
    builder = SparkSession.builder.master("local[1,1]").config(f"{S3A}secret.key", "hush-secret")
    builder = builder.config(f"{S3A}access.key", "hush-key").config(f"{S3A}session.token", "hush")
    with builder.getOrCreate() as spark:
        sc = spark.sparkContext
        s3.put(f"{bucket}/in", b"line")
        frame = spark.read.text(f"{bucket}/in")
        frame.explain(True)
        spark.sql("SET").show(100, False)
        print(frame.inputFiles(), frame.rdd.toDebugString(), sc.getConf().toDebugString())
        print(sc._session.shipper.shipment())
        spark.conf.set(f"{S3A}access.key", "DENIED-hush")
        for attempt, message in [
            (frame.collect, "access is denied"),
            (lambda: spark.read.text(f"{bucket}/in"), "access is denied"),
            (lambda: spark.range(1).write.parquet(f"{bucket}/out"), "access is denied"),
            (lambda: sc.textFile(f"s3a://key:hush/x@{bucket[6:]}/in"), "must not hold a password"),
        ]:
            with pytest.raises(PySparkException, match=message) as caught:
                attempt()
            traceback.print_exception(caught.value.with_traceback(None))
    assert "hush" not in "".join(capfd.readouterr())


def test_a_store_that_cannot_be_used_is_an_error_that_says_why(sc, monkeypatch):
    with pytest.raises(SparkException, match=r"s3a://no-such-bucket/out.*NO_SUCH_BUCKET"):
        sc.range(1).saveAsTextFile("s3a://no-such-bucket/out")
    with pytest.raises(ValueError, match="names no bucket"):
        sc.textFile("s3a:/bucket/key").count()
    with pytest.raises(SparkException, match="need a folder that every machine shares"):
        sc.range(1).saveAsTextFile("memory://out")
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(ImportError, match="pip install fsspec"):
        sc.textFile("local:///in").count()


def arguments(settings):
    values = {name if name.isupper() else f"fs.s3a.{name}": text for name, text in settings.items()}
    return StoreSettings(values).client_arguments("data")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"endpoint_override": None, "scheme": "https", "region": None}),
        ({"endpoint": "s3.eu-west-2.example", "AWS_REGION": "x"}, {"region": "eu-west-2"}),
        (
            {"endpoint": "s3.example", "path.style.access": "false"},
            {"force_virtual_addressing": True},
        ),
        (
            {"endpoint": "127.0.0.1:9", "path.style.access": "false"},
            {"force_virtual_addressing": False},
        ),
        (
            {"endpoint": "a.example", "bucket.other.endpoint": "b.example"},
            {"endpoint_override": "a.example"},
        ),
        (
            {"AWS_ENDPOINT_URL": "http://a.example/"},
            {"endpoint_override": "a.example", "scheme": "http"},
        ),
        ({"access.key": "a", "secret.key": "b", "AWS_SESSION_TOKEN": "c"}, {"session_token": None}),
        (
            {"aws.credentials.provider": "a.SimpleAWSCredentials, a.AnonymousAWSCredentials"},
            {"anonymous": True},
        ),
        (
            {
                "aws.credentials.provider": "a.AssumedRoleCredentialProvider",
                "assumed.role.arn": "r",
            },
            {"role_arn": "r"},
        ),
    ],
)
def test_settings_become_the_arguments_of_a_client(settings, expected):
    assert arguments(settings).items() >= expected.items()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"access.key": "a"}, "must be given together"),
        ({"bucket.data.encryption.algorithm": "SSE-KMS"}, "encryption.algorithm is not supported"),
        ({"aws.credentials.provider": "com.example.Vault"}, "Vault needs Java"),
        ({"aws.credentials.provider": "a.SimpleAWSCredentialsProvider"}, "found no keys"),
        ({"connection.ssl.enabled": "maybe"}, "ssl.enabled is 'maybe'"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused(settings, message):
    with pytest.raises(IllegalArgumentException, match=message):
        arguments(settings)
