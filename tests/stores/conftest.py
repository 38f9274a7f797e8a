"""A moto server on loopback, and a place to write on each kind of file system."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from minispark.sql import SparkSession


class Server:
    def __init__(self, port, log):
        import boto3

        self.url, self._log = f"http://127.0.0.1:{port}", log
        self.client = boto3.client(
            "s3",
            endpoint_url=self.url,
            region_name="us-east-1",
            aws_access_key_id="test-key",
            aws_secret_access_key="test-secret",
        )

    def new_bucket(self):
        name = f"b{os.urandom(6).hex()}"
        self.client.create_bucket(Bucket=name)
        return f"s3a://{name}"

    def put(self, url, data):
        bucket, _, key = url.partition("://")[2].partition("/")
        self.client.put_object(Bucket=bucket, Key=key, Body=data)

    def keys(self, url):
        bucket = url.partition("://")[2].partition("/")[0]
        found = self.client.list_objects_v2(Bucket=bucket).get("Contents", [])
        return [each["Key"] for each in found]

    def requests(self):
        """Those since the last call."""
        text = self._log.read_text()
        self._log.write_text("")
        return list(map(json.loads, text.splitlines()))


def _only_loopback(patch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        patch.delenv(name)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    patch.setenv("AWS_CONFIG_FILE", os.devnull)
    patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    log = tmp_path_factory.mktemp("s3") / "requests"
    command = [sys.executable, Path(__file__).with_name("s3_server.py"), log]
    with pytest.MonkeyPatch.context() as patch:
        _only_loopback(patch)
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        server = Server(int(process.stdout.readline()), log)
    with process:
        yield server


@pytest.fixture(scope="module", autouse=True)
def s3(_server):
    """Every process of these tests has this endpoint, so none can turn to AWS."""
    with pytest.MonkeyPatch.context() as patch:
        _only_loopback(patch)
        patch.setenv("AWS_ENDPOINT_URL", _server.url)
        patch.setenv("AWS_REGION", "us-east-1")
        patch.setenv("AWS_ACCESS_KEY_ID", "test-key")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
        yield _server


@pytest.fixture(scope="module")
def session(s3):
    with SparkSession.builder.master("local[2]").getOrCreate() as started:
        yield started


@pytest.fixture
def bucket(s3):
    return s3.new_bucket()


@pytest.fixture(params=["s3", "fsspec"])
def store(request, s3, tmp_path):
    """fsspec's `local://` is a scheme that all processes see, with no network."""
    places = {"fsspec": f"local://{tmp_path}/store", "disk": f"{tmp_path}/store"}
    return places.get(request.param) or s3.new_bucket()
