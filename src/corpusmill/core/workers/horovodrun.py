"""Horovod's own launcher, and its meeting place for workers that srun starts."""

import os
import sys
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import read_json
from corpusmill.core.workers.network import LOOPBACK
from corpusmill.core.workers.team import Team, rank_command


def _listen_only_on(address: str) -> None:
    """Horovod's rendezvous server asks for no password, and would listen on every interface."""
    from horovod.runner.http import http_server

    def bind(make_server: Any) -> tuple[Any, int]:
        server = make_server((address, 0))
        return server, server.server_address[1]

    http_server.find_port = bind


def open_rendezvous(team: Team, address: str) -> dict[str, str]:
    """Serve for as long as this process lives. Returns the variables that lead the workers here."""
    from horovod.runner.common.util.hosts import HostInfo, get_host_assignments
    from horovod.runner.http.http_server import RendezvousServer

    _listen_only_on(address)
    server = RendezvousServer()
    port = server.start()
    hosts = [HostInfo(f"node-{node}", team.per_node) for node in range(team.nodes)]
    server.init(get_host_assignments(hosts, team.workers))
    return {
        "HOROVOD_GLOO_RENDEZVOUS_ADDR": address,
        "HOROVOD_GLOO_RENDEZVOUS_PORT": str(port),
        "HOROVOD_CONTROLLER": "gloo",
        "HOROVOD_CPU_OPERATIONS": "gloo",
    }


def main() -> None:
    try:
        from horovod.runner import launch
        from horovod.runner.common.util import env
    except ModuleNotFoundError:
        sys.exit(f"`workers` above 1 need Horovod, which {sys.executable} lacks. Install it there.")

    _listen_only_on(LOOPBACK)
    # Local workers inherit the variables. horovodrun would also spell them out for `ps`, tokens and all.
    env.is_exportable = lambda name: False
    count = Team.of(read_json(Path(sys.argv[2]) / "order.json")).workers
    options = ["-np", str(count), "-H", f"localhost:{count}", "--gloo", "--disable-cache"]
    options += ["--network-interface", os.environ["HOROVOD_GLOO_IFACE"]]
    sys.argv = ["horovodrun", *options, *rank_command()]
    try:
        launch.run_commandline()
    except RuntimeError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
