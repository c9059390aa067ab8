"""A preset laid under an entry: under the entry's own keys, and under each further model's."""

from typing import Any

from corpusmill.core.errors import suggest
from corpusmill.core.settings import wrong_key
from corpusmill.corpora.filters.language_codes import is_cjk
from corpusmill.translation.roles import Role

SECTIONS = ("backward", "student", "sizes", "cjk")
# Given beside `src` and `trg`, these hold for every model. The other keys there describe the teachers alone.
CHAIN_WIDE = (
    "seed",
    "steps",
    "leg_steps",
    "patience",
    "best_model_metric",
    "device",
    "threads",
    "workers",
    "gpus",
    "workspace",
    "marian_dir",
)
ALPHABETIC_MODIFIERS = ("UpperCase", "TitleCase", "Typos")


def fill(preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    if is_cjk(given.get("src")) or is_cjk(given.get("trg")):
        preset = _for_cjk(preset) | {name: _for_cjk(preset[name]) for name in ("backward", "student")}
        preset |= preset["cjk"]
    own = {key: value for key, value in preset.items() if key not in SECTIONS}
    common = {key: value for key, value in own.items() if key in Role.model_fields}
    wide = {key: given[key] for key in CHAIN_WIDE if key in given}
    entry = _over(own, given)

    backward = _section(given.get("backward"), "model")
    if backward is None and (given.get("mono_trg") or given.get("student") is not None):
        backward = {}
    if isinstance(backward, dict):
        entry["backward"] = _over(common | preset["backward"] | wide, backward)
    if isinstance(student := _section(given.get("student"), "size"), dict):
        entry["student"] = _student(preset, common | preset["student"], wide, student)
    return entry


def _student(
    preset: dict[str, Any], base: dict[str, Any], wide: dict[str, Any], given: dict[str, Any]
) -> dict[str, Any]:
    size, sizes = str(given.get("size", "tiny")), preset["sizes"]
    if size not in sizes:
        raise wrong_key("student", f"there is no student '{size}'. {suggest(size, sizes)}")
    student: dict[str, Any] = _over(base | sizes[size] | wide, given) | {"size": size}
    if isinstance(quantization := given.get("quantization", {}), dict):
        length = {key: value for key, value in (wide | given).items() if key in ("steps", "leg_steps")}
        student["quantization"] = base["quantization"] | length | quantization
    return student


def _over(preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A user's batches of sentences stand before the preset's batches of tokens."""
    return preset | ({"decode_batch_tokens": None} if "decode_batch_size" in given else {}) | given


def _section(given: Any, key: str) -> Any:
    """A plain value is short for the section with that value under `key`."""
    return {key: given} if isinstance(given, str) else given


def _for_cjk(section: dict[str, Any]) -> dict[str, Any]:
    if "modifiers" not in section:
        return section
    kept = {name: share for name, share in section["modifiers"].items() if name not in ALPHABETIC_MODIFIERS}
    return section | {"modifiers": kept}
