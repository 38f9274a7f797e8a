"""moto's S3 on loopback. Prints its port, logs each request, and ends with its standard input."""

import json
import logging
import re
import sys
import threading

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

moto = DomainDispatcherApplication(create_backend_app)
one_at_a_time = threading.Lock()


def logged(environ, respond):
    signed = re.search(r"Credential=([^/]+)/\d+/([^/]+)", environ.get("HTTP_AUTHORIZATION", ""))
    key, region = signed.groups() if signed else (None, None)
    request = {
        "method": environ["REQUEST_METHOD"],
        "path": environ["PATH_INFO"],
        "range": environ.get("HTTP_RANGE"),
        "key": key,
        "region": region,
        "token": environ.get("HTTP_X_AMZ_SECURITY_TOKEN"),
    }
    with one_at_a_time:  # moto's objects are not safe to share among threads.
        with open(sys.argv[1], "a") as log:
            print(json.dumps(request), file=log)
        if key and key.startswith("DENIED"):
            respond("403 Forbidden", [("Content-Type", "application/xml")])
            return [
                f"<Error><Code>AccessDenied</Code><Message>Not {key}</Message></Error>".encode()
            ]
        return list(moto(environ, respond))


logging.disable(logging.INFO)
server = make_server("127.0.0.1", 0, logged, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.port, flush=True)
sys.stdin.read()
