"""The backend of an entry that names none: the one that began it, or else one that suits the device."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from corpusmill.core.machine import has_gpu
from corpusmill.core.provenance.lineage import read_keepers
from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.steps.step import Results
from corpusmill.core.training.checkpoints import read_checkpoints
from corpusmill.core.training.progress import read_progress
from corpusmill.speech.settings import Speech


def with_backends(sections: dict[str, Any], results: Results, cluster_has_gpus: bool) -> dict[str, Any]:
    """The config as given, with each `backend`. Whatever is wrong is left for the checks that follow."""
    if not isinstance(section := sections.get("speech"), dict):
        return sections
    keepers: dict[str, str] = {}
    with suppress(OSError):  # A run says what is wrong with the folder.
        keepers = read_keepers(results)
    entries = {
        name: _settled(name, entry, results, keepers, cluster_has_gpus) for name, entry in section.items()
    }
    return sections | {"speech": entries}


def _settled(
    name: str, entry: Any, results: Results, keepers: Mapping[str, str], cluster_has_gpus: bool
) -> Any:
    try:
        model = Speech.model_validate(entry)
    except ValidationError:
        return entry
    if model.backend:
        return entry
    if model.precision == "bfloat16":
        return entry | {"backend": "torch"}
    if backend := _begun(f"speech/{name}", results, keepers):
        return entry | {"backend": backend}
    # PyTorch runs on a CPU too, so it is taken wherever a GPU may turn out to be used.
    may_use_gpu = model.device == "gpu" or (model.device == "auto" and (cluster_has_gpus or has_gpu()))
    return entry | {"backend": "torch" if may_use_gpu else "mindspore"}


def _begun(home: str, results: Results, keepers: Mapping[str, str]) -> str | None:
    """A trainer that failed before its first checkpoint has not begun. A model that is only scored has.

    Shared work has its receipt and its checkpoints under its keeper's name.
    """
    step, listening = keepers.get(f"{home}/train", f"{home}/train"), f"{home}/listen"
    shared = (results.receipt(keepers[name]) for name in keepers if name.startswith(f"{listening}/"))
    with suppress(OSError):  # A run says what is wrong with the folder.
        return (
            _in_receipts([results.receipt(step)])
            or _in_checkpoints(step, results)
            or _in_receipts(sorted(results.receipt(listening).with_suffix("").glob("*.json")))
            or _in_receipts(shared)
        )
    return None


def _in_receipts(paths: Iterable[Path]) -> str | None:
    plans = (receipt["plan"] for receipt in map(read_receipt, paths) if receipt)
    return next((plan["environment"] for plan in plans if plan["environment"]), None)


def _in_checkpoints(step: str, results: Results) -> str | None:
    """The job that ran last comes first."""
    last = read_progress(results, step) or {"key": None}
    folders = sorted(results.checkpoints(step).glob("*/"))
    for folder in sorted(folders, key=lambda each: each.name != last["key"]):
        for checkpoint in read_checkpoints(folder, lambda warning: None):
            ran_on = checkpoint.legs[-1].ran_on
            software = ran_on["lock"]["name"] if "lock" in ran_on else ran_on.get("site_environment", "")
            return "torch" if software.startswith("torch") else "mindspore"
    return None
