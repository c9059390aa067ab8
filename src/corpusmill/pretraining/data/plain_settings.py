"""Settings for the record steps, without pydantic. Importing it is much of a short job's time."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from corpusmill.core.steps.job import Job

if TYPE_CHECKING:
    from corpusmill.core.settings import Settings


def spelt_out(model: "Settings", *parts: type["Settings"]) -> dict[str, Any]:
    """As `Settings.part`, but with the defaults, which the job cannot look up."""
    return model.model_dump(mode="json", include={name for part in parts for name in part.model_fields})


def plain_settings(job: Job) -> Any:
    """It has the attributes of the classes that were spelt out. The driver has checked their values."""
    return SimpleNamespace(**job.plan["settings"])
