"""A stand-in for Kubernetes on loopback: the API for pods and Secrets, and a kubelet.

A pod's command runs as a process. A mounted Secret is a temporary folder, whose name replaces the
mount's path in the command. There are no images, limits, sidecars or networks.
"""

import base64
import contextlib
import copy
import json
import os
import re
import signal
import ssl
import subprocess
import sys
import threading
import uuid
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import parse_qsl, urlsplit

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from kubernetes import client

TOKEN = "token-of-the-tests"
NAMESPACE = "team"
MISSING_IMAGE = "registry.invalid/missing"
_PATH = re.compile(r"/api/v1/namespaces/([\w-]+)/(pods|secrets)(?:/([\w.-]+))?")
_MODELS = {"pods": client.V1Pod, "secrets": client.V1Secret}


class Refusal(Exception):
    def status(self):
        code, reason, message = self.args
        return {"kind": "Status", "code": code, "reason": reason, "message": message}


class ApiServer:
    def __init__(self, folder):
        self.folder = folder
        self.objects = {"pods": {}, "secrets": {}}
        # Every pod and Secret as it was sent, and every request as (verb, resource).
        self.sent = {"pods": [], "secrets": []}
        self.requests = []
        self.tokens_seen = set()
        self.quota = None
        self.schedulable = True
        self.forbidden = set()
        # How many of the next pods are made, but answered with an error.
        self.lost_answers = 0
        self.expired_watches = 0
        self.changed = threading.Condition()
        self._events = []
        self._oldest_version = 0
        self._deaf = False
        self._closed = False
        self._processes = {}
        handler = type("Handler", (_Handler,), {"api": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def kubeconfig(self):
        path = self.folder / "kubeconfig"
        context = {"cluster": "here", "user": "tests", "namespace": NAMESPACE}
        text = {
            "current-context": "tests",
            "contexts": [{"name": "tests", "context": context}],
            "clusters": [{"name": "here", "cluster": {"server": self.url}}],
            "users": [{"name": "tests", "user": {"token": TOKEN}}],
        }
        path.write_text(json.dumps(text))
        return path

    def close(self):
        with self.changed:
            self._closed = True
            self.changed.notify_all()
            for name in list(self._processes):
                self._kill(name)
        self._server.shutdown()
        self._server.server_close()

    def pods(self, phase=None):
        with self.changed:
            pods = self.objects["pods"]
            return [name for name, pod in pods.items() if phase in (None, pod["status"]["phase"])]

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def add_driver_pod(self, name):
        metadata = {"name": name, "uid": str(uuid.uuid4())}
        self.objects["pods"][name] = {"metadata": metadata, "status": {"phase": "Running"}}
        return metadata["uid"]

    def evict(self, name):
        """As a kubelet does when its node is short of memory."""
        message = "The node was low on resource: memory. "
        with self.changed:
            self._kill(name)
            self._set_status(name, {"phase": "Failed", "reason": "Evicted", "message": message})

    def lose_with_its_node(self, name):
        """The pod is removed from the API, and its processes neither end nor answer."""
        with self.changed:
            for process in self._tree(name):
                process.suspend()
            self._record("DELETED", self.objects["pods"].pop(name))

    def serve_tls(self, certificate_path):
        """Speak only TLS from now on, with a new certificate for 127.0.0.1."""
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name.from_rfc4514_string("CN=stand-in")
        loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        dates = datetime(2000, 1, 1), datetime(9999, 1, 1)
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
        certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
        certificate_path.write_bytes(certificate.public_bytes(Encoding.PEM))
        key_path = self.folder / "key"
        key_path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate_path, key_path)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    @contextlib.contextmanager
    def unheard(self):
        """Watches miss what happens in this block, and then expire."""
        self._deaf = True
        yield
        with self.changed:
            self._deaf, self._oldest_version = False, len(self._events)
            self.changed.notify_all()

    def make_room(self):
        with self.changed:
            self.schedulable = True
            for name in self.pods("Pending"):
                self._schedule(name)

    def create(self, resource, body):
        # The client's models forbid unknown fields, as the server's strict validation does.
        _MODELS[resource].model_validate(_with_quantities_as_text(body))
        name = body["metadata"]["name"]
        if not re.fullmatch(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?", name):
            raise Refusal(422, "Invalid", f"metadata.name: Invalid value: {name!r}")
        if name in self.objects[resource]:
            raise Refusal(409, "AlreadyExists", f'{resource} "{name}" already exists')
        if resource == "pods" and self.quota is not None and len(self.pods()) >= self.quota:
            raise Refusal(403, "Forbidden", f'pods "{name}" is forbidden: exceeded quota: team')
        self.sent[resource].append(copy.deepcopy(body))
        body["metadata"]["uid"] = str(uuid.uuid4())
        self.objects[resource][name] = body = _with_quantities_as_text(body)
        if resource == "pods":
            body["status"] = {"phase": "Pending"}
            self._record("ADDED", body)
            self._schedule(name)
            if self.lost_answers:
                self.lost_answers -= 1
                raise Refusal(504, "Timeout", "the request did not complete in time")
        return body

    def read(self, resource, name):
        if name not in self.objects[resource]:
            raise Refusal(404, "NotFound", f'{resource} "{name}" not found')
        return self.objects[resource][name]

    def select(self, query):
        items = [pod for pod in self.objects["pods"].values() if _matches(pod, query)]
        metadata = {"resourceVersion": str(len(self._events))}
        return {"kind": "PodList", "metadata": metadata, "items": copy.deepcopy(items)}

    def delete(self, resource, name):
        with self.changed:
            doomed = self.read(resource, name)
            if resource == "pods" and name in self._processes:
                if "deletionTimestamp" not in doomed["metadata"]:
                    doomed["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
                    self._processes[name].terminate()
                    self._record("MODIFIED", doomed)
                return doomed
            del self.objects[resource][name]
            if resource == "pods":
                self._record("DELETED", doomed)
            for kind, objects in self.objects.items():
                for dependent, body in list(objects.items()):
                    owners = [owner["uid"] for owner in body["metadata"].get("ownerReferences", ())]
                    if dependent in objects and doomed["metadata"]["uid"] in owners:
                        self.delete(kind, dependent)
            return doomed if resource == "pods" else {"kind": "Status", "status": "Success"}

    def watch(self, query):
        version = int(query["resourceVersion"])
        while True:
            with self.changed:
                while not self._closed and (self._deaf or version == len(self._events)):
                    self.changed.wait()
                if self._closed:
                    return
                if version < self._oldest_version:
                    self.expired_watches += 1
                    break
                event, version = self._events[version], version + 1
            if _matches(event["object"], query):
                yield event
        yield {"type": "ERROR", "object": Refusal(410, "Expired", "too old a version").status()}

    def _record(self, kind, pod):
        pod["metadata"]["resourceVersion"] = str(len(self._events) + 1)
        self._events.append({"type": kind, "object": copy.deepcopy(pod)})
        self.changed.notify_all()

    def _set_status(self, name, status, state=None):
        pod = self.objects["pods"][name]
        if state:
            container = pod["spec"]["containers"][0]
            fixed = {"image": container["image"], "imageID": "", "ready": False, "restartCount": 0}
            status["containerStatuses"] = [{"name": container["name"], "state": state, **fixed}]
        pod["status"] = status
        self._record("MODIFIED", pod)

    def _schedule(self, name):
        spec = self.objects["pods"][name]["spec"]
        if not self.schedulable:
            condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
            condition["message"] = "0/3 nodes are available: 3 Insufficient cpu."
            self._set_status(name, {"phase": "Pending", "conditions": [condition]})
        elif (image := spec["containers"][0]["image"]) == MISSING_IMAGE:
            waiting = {"reason": "ImagePullBackOff", "message": f"Back-off pulling image {image}"}
            self._set_status(name, {"phase": "Pending"}, {"waiting": waiting})
        else:
            self._run(name, spec)

    def _run(self, name, spec):
        container, folder = spec["containers"][0], self.folder / name
        folder.mkdir()
        program, *words = container["command"] + container["args"]
        secrets = {v["name"]: v["secret"]["secretName"] for v in spec["volumes"] if "secret" in v}
        for mount in container["volumeMounts"]:
            if secret := self.objects["secrets"].get(secrets.get(mount["name"])):
                for key, text in secret["data"].items():
                    (folder / key).write_bytes(base64.b64decode(text))
                words = [word.replace(mount["mountPath"], str(folder)) for word in words]
        assert program == "python3"
        variables = {v["name"]: v["value"] for v in container.get("env", ()) if "value" in v}
        with open(folder / "log", "wb") as log:
            self._processes[name] = process = subprocess.Popen(
                [sys.executable, *words],
                cwd=folder,
                env={**os.environ, "TMPDIR": str(folder), "POD": name, **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._set_status(name, {"phase": "Running"}, {"running": {}})
        threading.Thread(target=self._await_exit, args=(name, process), daemon=True).start()

    def _await_exit(self, name, process):
        code = process.wait()
        with self.changed:
            if self._processes.pop(name, None) is None:
                return
            ended = {"exitCode": code if code >= 0 else 128 - code}
            pod = self.objects["pods"][name]
            policy = pod["spec"]["containers"][0].get("terminationMessagePolicy")
            if code and policy == "FallbackToLogsOnError":
                ended["message"] = self.log(name)[-2048:]
            self._set_status(
                name, {"phase": "Failed" if code else "Succeeded"}, {"terminated": ended}
            )
            if "deletionTimestamp" in pod["metadata"]:
                self.delete("pods", name)

    def _tree(self, name):
        with contextlib.suppress(KeyError, psutil.NoSuchProcess):
            first = psutil.Process(self._processes[name].pid)
            return [first, *first.children(recursive=True)]
        return []

    def _kill(self, name):
        tree = self._tree(name)
        self._processes.pop(name, None)
        for process in tree:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)


def _with_quantities_as_text(body):
    body = copy.deepcopy(body)
    for container in body.get("spec", {}).get("containers", ()):
        for amounts in container.get("resources", {}).values():
            amounts.update({name: str(amount) for name, amount in amounts.items()})
    return body


def _matches(pod, query):
    label, _, value = query.get("labelSelector", "").partition("=")
    phase = query.get("fieldSelector", "").removeprefix("status.phase=")
    labelled = not label or pod["metadata"].get("labels", {}).get(label) == value
    return labelled and phase in ("", pod["status"]["phase"])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    api: ApiServer

    def do_GET(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            try:
                self._serve()
            except Refusal as refusal:
                self._answer(refusal.args[0], refusal.status())
            except ValueError as error:
                self._answer(400, Refusal(400, "BadRequest", str(error)).status())

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    def _serve(self):
        api, url = self.api, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        namespace, resource, name = _PATH.fullmatch(url.path).groups()
        verb = {
            "GET": "get" if name else "watch" if "watch" in query else "list",
            "POST": "create",
            "DELETE": "delete" if name else "deletecollection",
        }[self.command]
        api.requests.append((verb, resource))
        token = self.headers.get("Authorization", "").partition(" ")[2]
        api.tokens_seen.add(token)
        if token != TOKEN:
            raise Refusal(401, "Unauthorized", "Unauthorized")
        if namespace != NAMESPACE or (verb, resource) in api.forbidden:
            raise Refusal(403, "Forbidden", f"{resource} is forbidden: tests cannot {verb} them")
        if verb == "watch":
            self._stream(api.watch(query))
            return
        with api.changed:
            if verb == "create":
                answer = api.create(resource, json.loads(body))
            elif name:
                answer = {"get": api.read, "delete": api.delete}[verb](resource, name)
            else:
                answer = api.select(query)
                for pod in answer["items"] if verb == "deletecollection" else ():
                    api.delete("pods", pod["metadata"]["name"])
            answer = copy.deepcopy(answer)
        self._answer(201 if verb == "create" else 200, answer)

    def _begin(self, code, header, value):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header(header, value)
        self.end_headers()

    def _answer(self, code, body):
        data = json.dumps(body).encode()
        self._begin(code, "Content-Length", str(len(data)))
        self.wfile.write(data)

    def _stream(self, events):
        self._begin(200, "Transfer-Encoding", "chunked")
        self.close_connection = True
        for event in events:
            line = json.dumps(event).encode() + b"\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        self.wfile.write(b"0\r\n\r\n")
