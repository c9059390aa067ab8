"""Run one step from its plan: environment, script, outputs, receipt. Every rule's shell line ends here."""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corpusmill.core import console, environments, receipts, tracking
from corpusmill.core.digests import DigestCache
from corpusmill.core.errors import UserError
from corpusmill.core.files import (
    commit,
    fresh_folder,
    read_json,
    read_versioned,
    remove,
    write_json,
    write_text,
)
from corpusmill.core.home import PACKAGE, WORKFLOW
from corpusmill.core.job import CONSOLE, FAULT
from corpusmill.core.machine import resolve_device
from corpusmill.core.processes import describe_exit, die_with_parent
from corpusmill.core.redaction import redact, redacted_log
from corpusmill.core.steps import PLAN_VERSION, Results
from corpusmill.core.workers.lifeline import lifeline
from corpusmill.core.workers.rank import LOG, nodes_of_ranks
from corpusmill.core.workers.team import Team

LOG_LINES_SHOWN = 15
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


def run_step(plan: dict[str, Any], results: Results, threads: int) -> None:
    """`threads` are those of all the step's workers on one node together."""
    name, environment = plan["step"], plan["environment"]
    team = Team.of(plan)
    threads = max(1, threads // team.per_node)
    device = resolve_device(plan["settings"].get("device", "auto")) if environment else "cpu"
    python, lock = interpreter(environment, device, team.workers)
    started = time.monotonic()
    inputs = {
        key: [receipts.entry(results.root, path) for path in paths] for key, paths in plan["inputs"].items()
    }
    ran_on = receipts.ran_on(environment, lock, threads, device)
    staging = fresh_folder(results.staging(name).absolute())
    try:
        order = {
            "plan": plan,
            "results": str(results.root.absolute()),
            "input_digests": {key: [file["sha256"] for file in files] for key, files in inputs.items()},
            "ran_on": ran_on,
        }
        with tracking.followed(results, name):
            report = _run_script(python, order, staging, results.log(name))
        if team.workers > 1:
            report["ranks"] = nodes_of_ranks(staging, team.workers)
        _check_raw_unchanged(plan, results)
        outputs = {key: receipts.entry(staging / "outputs", path) for key, path in plan["outputs"].items()}
        receipt = {**report, "plan": plan, "inputs": inputs, "outputs": outputs, "ran_on": ran_on}
        for path in plan["outputs"].values():
            if path.endswith("/best"):
                from corpusmill.core.cards import write_card  # Only models pay for importing it.

                receipt["card"] = write_card(results, receipt, path, staging / "outputs" / path)
            commit(staging / "outputs" / path, results.root / path)
            # Snakemake compares times, and a published model may have been trained long ago.
            os.utime(results.root / path)
    finally:
        remove(staging)
    usage = receipts.usage(time.monotonic() - started)
    receipts.write_receipt(results.receipt(name), receipt | usage)


def interpreter(
    environment: str | None, device: str, workers: int = 1
) -> tuple[Path, environments.Lock | None]:
    if environment is None:
        return Path(sys.executable), None
    if python := environments.site_python(environment):
        return python, None
    if problem := environments.unavailable(environment):
        raise UserError(problem)
    lock = environments.choose_lock(environment, device, workers)
    return environments.ensure(lock), lock


def _variables(order: dict[str, Any], staging: Path) -> dict[str, str]:
    variables = dict(os.environ, PYTHONHASHSEED="0", PYTHONUNBUFFERED="1", PYTHONUTF8="1")
    variables |= dict.fromkeys(THREAD_VARIABLES, str(order["ran_on"]["threads"]))
    variables |= Team.of(order["plan"]).variables()
    if order["ran_on"]["device"] == "cpu":
        variables["CUDA_VISIBLE_DEVICES"] = "-1"
    if order["plan"]["environment"]:
        # A folder that holds only a link to our package leaks none of the driver's other packages.
        links = fresh_folder(staging / "package")
        (links / "corpusmill").symlink_to(PACKAGE)
        site_path = None if "lock" in order["ran_on"] else variables.get("PYTHONPATH")
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(links), site_path]))
    return variables


def _run_script(python: Path, order: dict[str, Any], staging: Path, log: Path) -> dict[str, Any]:
    (staging / "scratch").mkdir()
    log.parent.mkdir(parents=True, exist_ok=True)
    write_json(staging / "order.json", order)
    plan = order["plan"]
    script = WORKFLOW / "scripts" / plan["script"]
    with redacted_log(log) as log_file, lifeline(staging), console.relayed(staging / CONSOLE):
        status = subprocess.call(
            Team.of(plan).command(python, script, staging),
            env=_variables(order, staging) | {LOG: f"/proc/{os.getpid()}/fd/{log_file.fileno()}"},
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            preexec_fn=die_with_parent,
        )
    if status == 0:
        report: dict[str, Any] = read_json(staging / "report.json")
        return report
    fault = read_json(staging / FAULT) if (staging / FAULT).exists() else {}
    message = fault.get("message") or f"The step {describe_exit(status)}."
    if not fault.get("message") or plan["environment"]:
        # What follows the fault is only a launcher's account of its workers.
        lines = log.read_bytes()[: fault.get("log_bytes")].decode(errors="replace").splitlines()
        if tail := "\n".join(f"  | {line}" for line in lines[-LOG_LINES_SHOWN:]):
            message += f"\nThe last lines of {log}:\n{tail}"
    raise UserError(message)


def _check_raw_unchanged(plan: dict[str, Any], results: Results) -> None:
    raw = [file for files in plan["raw"].values() for file in files]
    digests = DigestCache(results.root) if raw else None
    for file in raw:
        if digests and digests.digest(file["path"]) != file["sha256"]:
            raise UserError(f"{file['path']} changed during the run. Run again once it is complete.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    arguments = parser.parse_args()
    die_with_parent()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    plan = read_versioned(arguments.plan, PLAN_VERSION)
    name = plan["step"]
    results = Results(arguments.plan.parents[name.count("/") + 1])
    results.lock(name).parent.mkdir(exist_ok=True)
    lock = FileLock(results.lock(name))
    try:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            print(f"[{name}] waiting for an earlier job of this step to end", file=sys.stderr)
            lock.acquire()
        remove(results.failure(name))
        run_step(plan, results, arguments.threads)
    except (UserError, OSError) as error:
        message = redact(f"Error in {name}: {error}\n")
        print(message, file=sys.stderr)
        write_text(results.failure(name), message)
        return 1
    except KeyboardInterrupt:
        print(f"[{name}] interrupted; the same command carries on", file=sys.stderr)
        return 130
    finally:
        lock.release()
    return 0


if __name__ == "__main__":
    sys.exit(main())
