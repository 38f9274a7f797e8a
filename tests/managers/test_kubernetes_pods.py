"""`k8s://` with the official client, against the stand-in for the API server."""

import base64
import gc
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import add

import pytest
import yaml
from support import ROOT, Tally, wait_for

from minispark import SparkConf, SparkContext
from minispark.errors import ClusterError, IllegalArgumentException, PySparkException

pytest.importorskip("kubernetes")

from api_server import MISSING_IMAGE, NAMESPACE, TOKEN, ApiServer
from kubernetes.config import incluster_config

K8S = "spark.kubernetes."
ONE = {"spark.executor.instances": "1"}
DYNAMIC = {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.maxExecutors": "2",
    "spark.dynamicAllocation.schedulerBacklogTimeout": "50ms",
    "spark.dynamicAllocation.executorIdleTimeout": "300ms",
}


def context(api, settings=(), master=None):
    base = {f"{K8S}container.image": "minispark", f"{K8S}allocation.batch.delay": "10ms"}
    conf = SparkConf().setAll((base | dict(settings)).items())
    return SparkContext(master or f"k8s://{api.url}", "Nightly Report!", conf=conf)


def pods_of_tasks(sc, count):
    """Barrier tasks run at once, so each has a pod of its own."""
    tasks = sc.parallelize(range(count), count).barrier()
    return set(tasks.mapPartitions(lambda _: [os.environ["POD"]]).collect())


def sums(sc, tally=None):
    def pair(n):
        if tally:
            tally.add(n)
        return n % 2, n

    return sc.parallelize(range(8), 4).map(pair).reduceByKey(add)


def test_a_job_shuffles_between_two_pods_and_leaves_nothing(api, capsys):
    with context(api, master="k8s://") as sc:
        assert sc.defaultParallelism == 2
        assert pods_of_tasks(sc, 2) == set(api.pods())
        assert sums(sc).collectAsMap() == {0: 12, 1: 16}
        sc.parallelize([1], 1).foreach(lambda _: print("from a task"))
        wait_for(lambda: any("from a task" in api.log(name) for name in api.pods()))
        secret = api.objects["secrets"][f"minispark-{sc.applicationId}"]
        for pod in api.sent["pods"]:
            assert pod["metadata"]["name"].startswith("nightly-report-")
            assert [o["uid"] for o in pod["metadata"]["ownerReferences"]] == [
                secret["metadata"]["uid"]
            ]
    wait_for(lambda: api.objects == {"pods": {}, "secrets": {}})
    assert not list(api.folder.glob("*/minispark-*"))
    assert capsys.readouterr().err == ""


def test_f62_secrets_are_in_the_secret_and_in_no_pod(api, monkeypatch):
    monkeypatch.delenv("KUBECONFIG")
    settings = {
        f"{K8S}authenticate.oauthToken": TOKEN,
        f"{K8S}namespace": NAMESPACE,
        "spark.executorEnv.PASSWORD": "hunter2",
    }
    with context(api, ONE | settings) as sc:
        assert sc.parallelize([1]).map(lambda _: os.environ["PASSWORD"]).collect() == ["hunter2"]
    ticket = base64.b64decode(api.sent["secrets"][0]["data"]["ticket"]).decode("latin-1")
    secret = ticket.partition("\nsecret ")[2][:64]
    assert len(bytes.fromhex(secret)) == 32
    assert TOKEN not in ticket
    (pod,) = api.sent["pods"]
    assert not any(text in json.dumps(pod) for text in (secret, "hunter2", TOKEN))
    assert pod["spec"]["automountServiceAccountToken"] is False


def test_settings_are_added_to_the_template(api, tmp_path):
    template = tmp_path / "pod.yaml"
    template.write_text("""
        metadata: {labels: {team: data, tier: low}, annotations: }
        spec:
          tolerations: [{key: spot, operator: Exists}]
          containers:
            - {name: sidecar, image: proxy}
            - {name: main, resources: {limits: {nvidia.com/gpu: 1}}}
    """)
    api.schedulable = False
    settings = {
        "executor.podTemplateFile": str(template),
        "executor.podTemplateContainerName": "main",
        "executor.podNamePrefix": "etl",
        "executor.container.image": "special",
        "container.image.pullPolicy": "Always",
        "container.image.pullSecrets": "one, two",
        "authenticate.executor.serviceAccountName": "reader",
        "executor.label.tier": "high",
        "executor.annotation.example.com/of": "{{EXECUTOR_ID}} $(HOME)",
        "node.selector.zone": "a",
        "executor.node.selector.disk": "ssd",
        "executor.request.cores": "500m",
        "executor.limit.cores": "3",
        "executor.secrets.keys": "/keys",
        "executor.secretKeyRef.DB": "database:password",
    }
    sizes = {
        "spark.executor.cores": "2",
        "spark.executor.memory": "2g",
        "spark.local.dir": tmp_path,
    }
    with context(api, {K8S + key: value for key, value in settings.items()} | sizes | ONE):
        (pod,) = api.sent["pods"]
    metadata, spec = pod["metadata"], pod["spec"]
    sidecar, main = spec["containers"]
    assert metadata["name"] == "etl-exec-1"
    assert metadata["labels"].items() >= {"team": "data", "tier": "high"}.items()
    assert metadata["annotations"] == {"example.com/of": "1 $(HOME)"}
    assert sidecar == {"name": "sidecar", "image": "proxy"}
    assert (main["image"], main["imagePullPolicy"]) == ("special", "Always")
    assert main["resources"] == {
        "requests": {"cpu": "500m", "memory": "2784Mi"},
        "limits": {"cpu": "3", "memory": "2784Mi", "nvidia.com/gpu": 1},
    }
    assert main["env"][0]["valueFrom"] == {"secretKeyRef": {"name": "database", "key": "password"}}
    assert {"/keys", str(tmp_path)} < {mount["mountPath"] for mount in main["volumeMounts"]}
    assert spec["imagePullSecrets"] == [{"name": "one"}, {"name": "two"}]
    assert spec["nodeSelector"] == {"zone": "a", "disk": "ssd"}
    assert (spec["serviceAccountName"], spec["restartPolicy"]) == ("reader", "Never")
    assert spec["tolerations"] == [{"key": "spot", "operator": "Exists"}]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("container.image", "", "need an image"),
        ("executor.volumes.hostPath.data.mount.path", "/d", "not supported.*podTemplateFile"),
        ("driver.label.team", "data", "makes no pod for it"),
        ("namespaces", "team", "Did you mean spark.kubernetes.namespace"),
        ("executor.label.spark-role", "driver", "reserved"),
        ("executor.secretKeyRef.DB", "database", "name:key"),
        ("executor.podTemplateFile", "/no/such/pod.yaml", "cannot be read"),
        ("executor.podTemplateFile", str(ROOT / "configs/laptop.conf"), "podTemplateFile"),
        ("executor.podTemplateContainerName", "main", "no container 'main'"),
        ("container.image.pullPolicy", "always", "Always, IfNotPresent or Never"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused_before_any_request(api, name, value, message):
    with pytest.raises(IllegalArgumentException, match=message):
        context(api, {K8S + name: value})
    assert api.requests == []


def test_a_kubeconfigs_token_goes_to_no_other_server(api, tmp_path):
    other = ApiServer(tmp_path)
    try:
        with pytest.raises(ClusterError, match=r"no kubeconfig has a context.*401"):
            context(other)
        with pytest.raises(ClusterError, match=f"'tests' is for {api.url}"):
            context(other, {f"{K8S}context": "tests"})
    finally:
        other.close()
    assert other.tokens_seen == {""}


def test_a_namespace_or_a_server_that_cannot_be_used_is_named(api):
    with pytest.raises(ClusterError, match=r"namespace 'other'.*context 'tests'.*403.*forbidden"):
        context(api, {f"{K8S}namespace": "other"})
    api.close()
    with pytest.raises(ClusterError, match="does not answer"):
        context(api)


def test_a_driver_in_a_pod_uses_its_account_and_owns_everything(api, tmp_path, monkeypatch):
    monkeypatch.delenv("KUBECONFIG")
    for name, text in {"token": TOKEN, "ca.crt": "unused", "namespace": NAMESPACE}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(tmp_path / "ca.crt"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", api.url.rpartition(":")[2])
    api.serve_tls(tmp_path / "ca.crt")
    monkeypatch.setattr("socket.gethostname", lambda: "driver")
    uid = api.add_driver_pod("driver")
    with context(api, ONE, master="k8s://https://127.0.0.1") as sc:
        assert sc.parallelize(range(4)).sum() == 6
        for sent in (*api.sent["pods"], *api.sent["secrets"]):
            assert [owner["uid"] for owner in sent["metadata"]["ownerReferences"]] == [uid]
        api.evict(api.pods()[1])
        wait_for(lambda: ("delete", "pods") in api.requests)
    documents = yaml.safe_load_all((ROOT / "configs/kubernetes/driver-rbac.yaml").read_text())
    (role,) = (document for document in documents if document["kind"] == "Role")
    granted = {(verb, rule["resources"][0]) for rule in role["rules"] for verb in rule["verbs"]}
    assert granted == set(api.requests)


def test_an_evicted_pod_is_replaced_and_its_output_recomputed(api, capsys, tmp_path):
    tally = Tally(tmp_path / "tally")
    with context(api, ONE) as sc:
        totals = sums(sc, tally)
        assert totals.count() == 2
        (first,) = api.pods()
        api.evict(first)
        assert totals.collectAsMap() == {0: 12, 1: 16}
        assert set(tally.counts().values()) == {2}
        wait_for(lambda: first not in api.pods())
    assert "Evicted: The node was low on resource: memory" in capsys.readouterr().err


def test_a_deleted_pod_finishes_its_task_first(api, tmp_path):
    tally, gate = Tally(tmp_path / "tally"), tmp_path / "gate"

    def task(_):
        tally.add("run")
        wait_for(gate.exists)
        return os.environ["POD"]

    with context(api, ONE) as sc, ThreadPoolExecutor() as pool:
        result = pool.submit(sc.parallelize([1], 1).map(task).collect)
        wait_for(tally.counts)
        (first,) = api.pods()
        api.delete("pods", first)
        gate.touch()
        assert result.result() == [first]
        wait_for(lambda: first not in api.pods())
        assert pods_of_tasks(sc, 1) != {first}


def test_what_an_expired_watch_has_missed_is_found_by_listing(api):
    with context(api, ONE) as sc:
        (first,) = pods_of_tasks(sc, 1)
        wait_for(lambda: ("watch", "pods") in api.requests)
        # Its connections stay open, as on a dead node, so only the API can tell the driver.
        with api.unheard():
            api.lose_with_its_node(first)
        wait_for(lambda: len(api.sent["pods"]) == 2)
        assert api.expired_watches == 1
        assert pods_of_tasks(sc, 1) != {first}


def test_f7_jobs_wait_for_a_quota_and_then_go_on_within_it(api, capsys):
    api.quota = 0
    with context(api) as sc:
        wait_for(lambda: api.requests.count(("create", "pods")) >= 2)
        api.quota = 1
        assert sums(sc).collectAsMap() == {0: 12, 1: 16}
        assert len(api.sent["pods"]) == 1
        api.quota = 2
        assert len(pods_of_tasks(sc, 2)) == 2
    assert "exceeded quota" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("trouble", "message"),
    [({"quota": 0}, "403.*exceeded quota"), ({"schedulable": False}, "3 Insufficient cpu")],
)
def test_f7_a_job_that_gets_no_pod_in_time_fails_with_the_reason(api, trouble, message):
    vars(api).update(trouble)
    with (
        context(api, {f"{K8S}allocation.executor.timeout": "3s"}) as sc,
        pytest.raises(PySparkException, match=f"none has come up in 3s.*{message}"),
    ):
        sums(sc).count()


def test_f7_pending_pods_are_explained_bounded_and_used_when_they_start(api, capsys):
    api.schedulable = False
    settings = {"spark.executor.instances": "3", f"{K8S}allocation.maxPendingPods": "1"}
    with context(api, settings) as sc:
        wait_for(lambda: "Waiting for cores: no node takes the pod" in capsys.readouterr().err)
        assert len(api.sent["pods"]) == 1
        api.make_room()
        assert sc.parallelize(range(4)).sum() == 6


def test_pods_are_made_in_batches(api):
    api.schedulable = False
    settings = {f"{K8S}allocation.batch.size": "3", f"{K8S}allocation.batch.delay": "1h"}
    with context(api, {"spark.executor.instances": "50"} | settings):
        assert len(api.sent["pods"]) == 3
    assert api.objects == {"pods": {}, "secrets": {}}


@pytest.mark.parametrize(
    ("settings", "forbidden", "message"),
    [
        ({f"{K8S}container.image": MISSING_IMAGE}, (), "ImagePullBackOff.*registry.invalid"),
        ({"spark.executorEnv.PYTHONHOME": "/nowhere"}, (), "(?s)its log ends.*encodings"),
        ({}, [("create", "pods")], "403.*cannot create"),
    ],
)
def test_f7_executors_that_cannot_start_fail_the_job_with_their_error(
    api, settings, forbidden, message
):
    api.forbidden.update(forbidden)
    with context(api, ONE | settings) as sc:
        with pytest.raises(PySparkException, match=f"{message}") as failure:
            sums(sc).count()
        assert "executors fail to start" in str(failure.value)
        assert 4 <= api.requests.count(("create", "pods")) <= 6
    wait_for(lambda: api.objects == {"pods": {}, "secrets": {}})


def test_a_pod_whose_creation_timed_out_is_not_left_behind(api):
    api.lost_answers = 1
    with context(api, ONE) as sc:
        wait_for(lambda: [name[-1] for name in api.pods()] == ["2"])
        assert pods_of_tasks(sc, 1) == set(api.pods())


def test_f8_pods_come_with_work_and_go_unless_they_hold_shuffle_files(api, tmp_path, capsys):
    tally = Tally(tmp_path / "tally")

    def meet(n):
        tally.add(os.environ["POD"])
        wait_for(lambda: len(tally.counts()) == 2)
        return n

    with context(api, DYNAMIC) as sc:
        assert api.pods() == []
        both = sc.parallelize(range(2), 2).map(meet)
        # Both pods run a task, and then one of them writes the only map output.
        assert both.count() == 2
        totals = sc.parallelize([(1, 2), (1, 3)], 1).reduceByKey(add, 2)
        assert totals.collect() == [(1, 5)]
        wait_for(lambda: len(api.pods()) == 1)
        (holder,) = api.pods()
        assert totals.map(lambda pair: (pair, os.environ["POD"])).first() == ((1, 5), holder)
        del totals
        gc.collect()
        wait_for(lambda: not api.pods())
    assert capsys.readouterr().err == ""


def test_ended_pods_can_be_kept(api):
    with context(api, ONE | {f"{K8S}executor.deleteOnTermination": "false"}) as sc:
        sc.parallelize([1], 1).foreach(lambda _: print("last words"))
    (name,) = wait_for(lambda: api.pods("Succeeded"))
    assert "last words" in api.log(name)
    assert api.objects["secrets"] == {}


def test_pods_end_when_their_driver_is_killed(api):
    script = f"""if True:
        from minispark import SparkConf, SparkContext
        conf = SparkConf().set("{K8S}container.image", "minispark").set("spark.cores.max", "1")
        print(SparkContext("k8s://", conf=conf).parallelize(range(4)).sum(), flush=True)
        input()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", script], **pipes) as driver:
        assert driver.stdout.readline() == b"6\n"
        driver.send_signal(signal.SIGKILL)
    assert len(wait_for(lambda: api.pods("Succeeded"))) == len(api.pods()) == 1
    assert not list(api.folder.glob("*/minispark-*"))


@pytest.mark.slow
def test_a_submitted_query_runs_in_pods_that_come_for_it(api, submit, tmp_path):
    (tmp_path / "beside.py").write_text("def double(n):\n    return 2 * n\n")
    script = """
        import beside
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()
        numbers = spark.range(1000).repartition(3).selectExpr("id % 2 AS odd").groupBy("odd")
        print(numbers.count().rdd.map(lambda row: beside.double(row["count"])).collect())
    """
    settings = DYNAMIC | {f"{K8S}container.image": "minispark"}
    options = [f"--conf={name}={value}" for name, value in settings.items()]
    run = submit(script, "--master", "k8s://", *options)
    assert (run.stdout, run.stderr) == ("[1000, 1000]\n", "")


@pytest.mark.parametrize(("master", "extra"), [("k8s://", "kubernetes"), ("ray", "ray")])
def test_a_missing_extra_is_named(master, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(ClusterError, match=f"pip install '?{extra}"):
        SparkContext(master)


def test_a_broken_kubeconfig_is_not_quoted(api):
    api.kubeconfig().write_text(f"users: [{{token: {TOKEN}")
    with pytest.raises(ClusterError, match="not valid YAML") as failure:
        context(api)
    assert TOKEN not in str(failure.value)
