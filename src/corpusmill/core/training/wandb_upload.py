"""Follow a metrics file into Weights & Biases, until standard input is closed. `tracking` starts this."""

import json
import os
import select
import sys
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import read_json, remove
from corpusmill.core.steps.processes import die_with_parent
from corpusmill.core.training.metrics import follow_metrics, scalars

POLL_SECONDS = 1


def _input_closed() -> bool:
    return bool(select.select([sys.stdin], [], [], POLL_SECONDS)[0])


def upload(metrics: Path, folder: Path, options: dict[str, Any]) -> None:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    rows = follow_metrics(metrics, _input_closed)
    # An offline run cannot be resumed, so each attempt logs the whole history in place of the one before.
    for earlier in folder.glob("wandb/offline-run-*"):
        remove(earlier)
    # The process that it would describe is this one, not the trainer.
    quiet = wandb.Settings(
        console="off", disable_git=True, save_code=False, x_disable_stats=True, x_disable_meta=True
    )
    config = read_json(metrics.parent.with_name("progress.json"))["settings"]
    with wandb.init(
        id=next(rows)["run"],
        resume="allow",
        dir=folder,
        config=config,
        allow_val_change=True,
        job_type="train",
        settings=quiet,
        **options,
    ) as run:
        first_unsent = 0 if run.disabled else run.step
        for row in rows:
            if row["step"] >= first_unsent:
                # A leg's last point stays open for the dev scores of the same step.
                run.log(scalars(row), step=row["step"], commit="dev" in row)


if __name__ == "__main__":
    die_with_parent()
    upload(Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3]))
