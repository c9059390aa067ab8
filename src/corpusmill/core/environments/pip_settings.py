"""pip's own settings, as the variables that uv reads. Clusters use them for mirrors and wheelhouses."""

import ast
import os
import subprocess
import sys
from functools import cache

# pip's name: uv's variable, and how uv separates several values.
UV_VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
}
SECTIONS = ("global", "install", ":env:")  # the later wins


@cache
def pip_settings() -> dict[str, str]:
    listing = subprocess.run(
        [sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True, check=False
    )
    entries = dict(line.split("=", 1) for line in listing.stdout.splitlines() if "=" in line)
    return {
        key.removeprefix(f"{section}."): ast.literal_eval(value)
        for section in SECTIONS
        for key, value in entries.items()
        if key.startswith(f"{section}.")
    }


def uv_variables(settings: dict[str, str]) -> dict[str, str]:
    """The environment to run uv in. Variables keep an index's password off the command line."""
    variables = {
        variable: separator.join(settings[name].split())
        for name, (variable, separator) in UV_VARIABLES.items()
        if settings.get(name)
    }
    if settings.get("cert"):
        variables["SSL_CERT_FILE"] = settings["cert"]
    # Like pip, look in every index. The lock's hashes make that safe.
    return {"UV_INDEX_STRATEGY": "unsafe-first-match", **variables, **os.environ}


def uv_options(settings: dict[str, str]) -> list[str]:
    return ["--no-index"] if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
