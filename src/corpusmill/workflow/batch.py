"""Submit, watch and cancel jobs on PBS, SGE and LSF, for Snakemake's cluster-generic executor.

How a job ended is read from a file that it writes, since each scheduler forgets or hides that in its own way.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_text

FOLDER = Path(".snakemake/batch")
SCHEDULERS = ("pbs", "sge", "lsf")
# A job that is gone may have written its file a moment ago, on another node.
LATENCY_SECONDS = 60
# What each says of a job that will not run, or not any more.
OVER = {
    "pbs": r"Unknown Job|has finished|job_state = [CFX]",
    "sge": r"do not exist|error reason",
    "lsf": r"is not found|^(DONE|EXIT|ZOMBI)",
}


@dataclass(frozen=True)
class Request:
    threads: int
    mem_mb: int
    minutes: int
    gpus: int
    gpu_model: str | None
    account: str | None
    queue: str | None


def scheduler() -> str:
    if named := os.environ.get("CORPUSMILL_SCHEDULER"):
        if named not in SCHEDULERS:
            raise UserError(f"CORPUSMILL_SCHEDULER is '{named}'. Set it to one of {', '.join(SCHEDULERS)}.")
        return named
    for name, program in (("lsf", "bsub"), ("sge", "qconf"), ("pbs", "qsub")):
        if shutil.which(program):
            return name
    raise UserError(
        "Neither qsub nor bsub is on PATH. Run this on a login node of a PBS, SGE or LSF cluster."
    )


def submit_command(kind: str, asked: Request, log: Path) -> list[str]:
    hours, minutes = divmod(asked.minutes, 60)
    clock = f"{hours}:{minutes:02d}"
    if kind == "pbs":
        chunk = f"select=1:ncpus={asked.threads}:mem={asked.mem_mb}mb"
        chunk += f":ngpus={asked.gpus}" if asked.gpus else ""
        chunk += f":gpu_type={asked.gpu_model}" if asked.gpu_model else ""
        command = ["qsub", "-V", "-j", "oe", "-l", chunk, "-l", f"walltime={clock}:00"]
    elif kind == "sge":  # It counts memory by the slot.
        limits = f"h_rt={clock}:00,mem_free={-(-asked.mem_mb // asked.threads)}M"
        limits += f",gpu={asked.gpus}" if asked.gpus else ""
        slots = ["-pe", os.environ.get("CORPUSMILL_SGE_PE", "smp"), str(asked.threads)]
        command = ["qsub", "-terse", "-V", "-S", "/bin/sh", "-j", "y", "-l", limits]
        command += slots if asked.threads > 1 else []
    else:
        command = ["bsub", "-n", str(asked.threads), "-W", clock]
        command += ["-R", f"span[hosts=1] rusage[mem={asked.mem_mb}MB]"]
        model = f":gmodel={asked.gpu_model}" if asked.gpu_model else ""
        command += ["-gpu", f"num={asked.gpus}:j_exclusive=yes{model}"] if asked.gpus else []
    command += ["-q", asked.queue] if asked.queue else []
    command += ["-A" if kind == "pbs" else "-P", asked.account] if asked.account else []
    return [*command, "-o", str(log), *shlex.split(os.environ.get("CORPUSMILL_SUBMIT_OPTIONS", ""))]


def submit(jobscript: Path) -> str:
    """The job's name for Snakemake: the scheduler's number, and that of the job's files."""
    found = re.search(r"^# properties = (.*)$", jobscript.read_text(encoding="utf-8"), re.MULTILINE)
    assert found is not None
    properties = json.loads(found[1])
    given = properties["resources"]
    asked = Request(
        threads=properties["threads"],
        mem_mb=int(given.get("mem_mb", 1000)),
        minutes=int(given.get("runtime", 60)),
        gpus=int(given.get("gpu", 0)),
        gpu_model=given.get("gpu_model"),
        account=given.get("slurm_account"),
        queue=given.get("slurm_partition"),
    )
    kind, token = scheduler(), uuid.uuid4().hex
    FOLDER.mkdir(parents=True, exist_ok=True)
    ended = shlex.quote(str((FOLDER / token).absolute()))
    script = f"#!/bin/sh\nsh {shlex.quote(str(jobscript.absolute()))}\n"
    script += f"echo $? > {ended}.part\nmv {ended}.part {ended}\n"
    command = submit_command(kind, asked, (FOLDER / f"{token}.log").absolute())
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    number = re.search(r"Job <(\d+)>" if kind == "lsf" else r"^(\d\S*)$", done.stdout, re.MULTILINE)
    if done.returncode or number is None:
        raise UserError(
            f"{shlex.join(command)} failed. Check `cluster`.\n{(done.stdout + done.stderr).strip()}"
        )
    return f"{number[1]}@{token}"


def is_listed(kind: str, number: str) -> bool:
    """True too while the scheduler does not answer."""
    command = {"pbs": ["qstat", "-f"], "sge": ["qstat", "-j"], "lsf": ["bjobs", "-noheader", "-o", "stat"]}[
        kind
    ]
    done = subprocess.run([*command, number], capture_output=True, text=True, check=False)
    return not re.search(OVER[kind], done.stdout + done.stderr, re.MULTILINE)


def status(job: str) -> str:
    number, _, token = job.rpartition("@")
    ended, missed = FOLDER / token, FOLDER / f"{token}.gone"
    if ended.exists():
        return "success" if ended.read_text().strip() == "0" else "failed"
    if missed.exists():
        waited = time.time() - float(missed.read_text())
        return "failed" if waited > LATENCY_SECONDS else "running"
    if not is_listed(scheduler(), number):
        write_text(missed, str(time.time()))
    return "running"


def main(action: str, *arguments: str) -> None:
    if action == "cancel":
        numbers = [job.rpartition("@")[0] for job in arguments]
        subprocess.run(["bkill" if scheduler() == "lsf" else "qdel", *numbers], check=False)
    else:
        print(submit(Path(arguments[0])) if action == "submit" else status(arguments[0]))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
