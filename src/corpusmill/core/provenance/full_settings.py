"""A step's settings with the defaults that its plan leaves out."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from corpusmill.core.steps.kinds import by_script
from corpusmill.core.steps.step import Plan


def full_settings(plan: Plan) -> dict[str, Any]:
    """By the classes that its kind declares. One that the plan does not fit is for another task or model."""
    given, filled = plan["settings"], dict[str, Any]()
    for name in kind.settings if (kind := by_script().get(plan["script"])) else ():
        model = resolve_name("corpusmill.{}:{}".format(*name.rsplit(".", 1)))
        own = {key: given[key] for key in model.config_keys() if key in given}
        with suppress(ValidationError):
            filled |= model.model_validate(own).model_dump(mode="json")
    return {**given, **filled}
