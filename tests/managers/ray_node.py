"""One Ray node on loopback that calls nothing else: `python ray_node.py FOLDER [HEAD_ADDRESS]`.

It prints the cluster's address, and runs until its standard input ends. Ray would otherwise

- find its own address by a route to 8.8.8.8, which ENVIRONMENT switches off;
- ask Google's metadata server about TPUs, which it does not if told that there are none;
- ask three clouds' metadata servers which cloud this is. Its API server does that even with the
  dashboard and usage statistics off, so it is not started. `ray start` has no flag for that.
"""

import os
import sys

# For every process that imports Ray: nodes, drivers and Ray Client's server.
ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    # A loaded machine must not make Ray kill tasks.
    "RAY_memory_monitor_refresh_ms": "0",
    # Ray would start an idle worker process for each core, and again for each job.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}
CORES = 2


def main(folder, head_address=None):
    os.environ.update(ENVIRONMENT)
    from ray._private import accelerators, node, parameter, ray_constants

    assert not ray_constants.ENABLE_RAY_CLUSTER

    class NodeWithoutApiServer(node.Node):
        def start_api_server(self, **_):
            self._webui_url = ""

    assert hasattr(node.Node, "start_api_server")
    others = set(accelerators.get_all_accelerator_resource_names()) - {"GPU"}
    options = parameter.RayParams(
        node_ip_address="127.0.0.1",
        gcs_address=head_address,
        temp_dir=folder,
        num_cpus=CORES,
        num_gpus=0,
        resources={**dict.fromkeys(others, 0), "second" if head_address else "first": CORES},
        memory=8 << 30,
        object_store_memory=80 << 20,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        min_worker_port=0,
        max_worker_port=0,
        dashboard_agent_listen_port=0,
    )
    started = NodeWithoutApiServer(options, head=head_address is None)
    print(started.gcs_address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
