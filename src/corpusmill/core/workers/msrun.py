"""MindSpore's own launcher, and the scheduler process through which its workers meet."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from corpusmill.core.io.files import read_json
from corpusmill.core.steps.processes import describe_exit
from corpusmill.core.workers.network import LOOPBACK, free_port
from corpusmill.core.workers.team import Team, rank_command

POLL_SECONDS = 0.1


def schedule() -> None:
    """Be the scheduler. It ends inside `init`, once the workers have."""
    import mindspore
    from mindspore import communication

    mindspore.set_device("CPU")
    communication.init()


def meeting_place(team: Team, address: str) -> dict[str, str]:
    """The variables that msrun gives to scheduler and workers alike."""
    return {
        "MS_WORKER_NUM": str(team.workers),
        "MS_SCHED_HOST": address,
        "MS_SCHED_PORT": str(free_port(address)),
    }


def first_failure(workers: Sequence[subprocess.Popen[bytes]], scheduler: subprocess.Popen[bytes]) -> int:
    """Wait for all workers, or until any process fails. Returns that one's status, or 0."""
    while True:
        statuses = [worker.poll() for worker in workers]
        if all(status == 0 for status in statuses):
            return 0
        if failure := next(filter(None, (*statuses, scheduler.poll())), None):
            return failure
        time.sleep(POLL_SECONDS)


def main() -> None:
    from mindspore.parallel.cluster import run

    staging = Path(sys.argv[2])
    count = Team.of(read_json(staging / "order.json")).workers
    # msrun starts whichever `python` is on PATH.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    options = [f"--worker_num={count}", f"--local_worker_num={count}", f"--log_dir={staging / 'msrun'}"]
    options += [f"--master_addr={LOOPBACK}", f"--master_port={free_port(LOOPBACK)}"]
    sys.argv = ["msrun", *options, "python", *rank_command()[1:]]
    # `--join` would wait ten minutes for a scheduler whose workers failed early or had nothing to train,
    # and would leave a `tail -f` behind for each worker on a kill.
    manager = run._ProcessManager(run.get_args())
    manager.run()
    failure = first_failure(manager.cgn_processes, manager.msn_process)
    for process in (*manager.cgn_processes, manager.msn_process):
        process.kill()
        process.wait()
    if failure:
        for log in sorted((staging / "msrun").iterdir()):
            sys.stderr.write(log.read_text(errors="replace"))
        sys.exit(f"A process under msrun {describe_exit(failure)}.")


if __name__ == "__main__":
    main()
