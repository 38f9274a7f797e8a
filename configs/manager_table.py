"""The settings of Kubernetes and Ray. They are rows of the same table as the others."""

import json

from .table import Setting
from .units import boolean, comma_list, duration, integer


def _pull_policy(text: str) -> str:
    if text not in ("Always", "IfNotPresent", "Never"):
        raise ValueError("Always, IfNotPresent or Never")
    return text


def _amounts(text: str) -> dict[str, float]:
    try:
        return {name: float(amount) for name, amount in json.loads(text).items()}
    except (ValueError, TypeError, AttributeError):
        raise ValueError('a JSON object of amounts, such as {"GPU": 1}') from None


K8S_PREFIX = "spark.kubernetes."
K8S_AUTHENTICATE_PREFIX = "spark.kubernetes.authenticate."

# fmt: off
SHUFFLE_IDLE_TIMEOUT = Setting("spark.dynamicAllocation.shuffleTracking.timeout", duration("ms"),
    "infinity", "On Kubernetes and Ray, the idle time after which an executor is released although "
    "its shuffle files may be needed again.")

K8S_CONTEXT = Setting("spark.kubernetes.context", str, None,
    "The kubeconfig's context. Unset, it is one whose server the master URL names.")
K8S_NAMESPACE = Setting("spark.kubernetes.namespace", str, None,
    "Where executor pods run. Unset, it is the context's namespace, or the driver pod's.")
K8S_TOKEN = Setting("spark.kubernetes.authenticate.oauthToken", str, None,
    "A bearer token for the API server, in place of a kubeconfig.")
K8S_TOKEN_FILE = Setting("spark.kubernetes.authenticate.oauthTokenFile", str, None,
    "A file with such a token. It is read again for each request.")
K8S_CA_FILE = Setting("spark.kubernetes.authenticate.caCertFile", str, None,
    "The certificate that the API server's must be signed with.")
K8S_CERT_FILE = Setting("spark.kubernetes.authenticate.clientCertFile", str, None,
    "A client certificate for the API server, in place of a kubeconfig.")
K8S_KEY_FILE = Setting("spark.kubernetes.authenticate.clientKeyFile", str, None,
    "That certificate's key.")
K8S_REQUEST_TIMEOUT = Setting("spark.kubernetes.driver.requestTimeout", duration("ms", 0.1), "10s",
    "How long the API server has to answer one request.")
K8S_DRIVER_POD = Setting("spark.kubernetes.driver.pod.name", str, None,
    "The driver's own pod, which then owns the executor pods. Unset, it is found by host name.")
K8S_IMAGE = Setting("spark.kubernetes.container.image", str, None,
    "An image whose `python3` has the driver's versions of Python and minispark.")
K8S_EXECUTOR_IMAGE = Setting("spark.kubernetes.executor.container.image", str, None,
    "The same, and it wins.")
K8S_PULL_POLICY = Setting("spark.kubernetes.container.image.pullPolicy", _pull_policy, None,
    "`Always`, `Never` or `IfNotPresent`. Unset, it is the template's, or the last of these.")
K8S_PULL_SECRETS = Setting("spark.kubernetes.container.image.pullSecrets", comma_list, "",
    "Secrets with which the image is pulled.")
K8S_ACCOUNT = Setting("spark.kubernetes.authenticate.executor.serviceAccountName", str, None,
    "The service account of executor pods. Without one, they get no token for the API server.")
K8S_DRIVER_ACCOUNT = Setting("spark.kubernetes.authenticate.driver.serviceAccountName", str, None,
    "The same, if that setting is absent.")
K8S_REQUEST_CORES = Setting("spark.kubernetes.executor.request.cores", str, None,
    "The CPU that a pod requests, such as `500m`. Unset, it is `spark.executor.cores`.")
K8S_LIMIT_CORES = Setting("spark.kubernetes.executor.limit.cores", str, None,
    "The CPU limit of a pod.")
K8S_POD_PREFIX = Setting("spark.kubernetes.executor.podNamePrefix", str, None,
    "What the names of pods start with. Unset, it is made from the application's name and id.")
K8S_SCHEDULER = Setting("spark.kubernetes.executor.scheduler.name", str, None,
    "The Kubernetes scheduler that places executor pods.")
K8S_GRACE = Setting("spark.kubernetes.executor.terminationGracePeriodSeconds",
    duration(), None, "How long the tasks of a deleted pod may go on. Unset, it is 30s.")
K8S_TEMPLATE = Setting("spark.kubernetes.executor.podTemplateFile", str, None,
    "A pod in YAML, on the driver's machine, to which the other settings are added.")
K8S_TEMPLATE_CONTAINER = Setting("spark.kubernetes.executor.podTemplateContainerName", str, None,
    "The template's container that runs the executor. Unset, it is the first.")
K8S_DELETE_PODS = Setting("spark.kubernetes.executor.deleteOnTermination", boolean, "true",
    "Deletes pods that have ended. When false, they stay with their logs.")
K8S_BATCH_SIZE = Setting("spark.kubernetes.allocation.batch.size", integer(1), "20",
    "The most pods that are created at once.")
K8S_BATCH_DELAY = Setting("spark.kubernetes.allocation.batch.delay", duration("ms"), "1s",
    "Time between two such batches.")
K8S_MAX_PENDING = Setting("spark.kubernetes.allocation.maxPendingPods", integer(1), None,
    "The most pods whose executors have not come up yet.")
K8S_START_TIMEOUT = Setting("spark.kubernetes.allocation.executor.timeout", duration("ms", 0.1),
    "600s", "How long a pod may take to come up, and jobs wait for their first one.")

RAY_RESOURCES = Setting("spark.ray.executor.resources", _amounts, "{}",
    "Ray resources that each executor takes besides cores and memory, as `{\"GPU\": 1}`.")
RAY_START_TIMEOUT = Setting("spark.ray.allocation.executor.timeout", duration("ms", 0.1), "600s",
    "How long an executor may wait for room on Ray, and jobs wait for their first one.")
# fmt: on
