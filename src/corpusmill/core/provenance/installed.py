"""Which code a step runs: the digest of our own, and the versions of its libraries. Every step asks."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

from corpusmill.core.home import PACKAGE, WORKFLOW
from corpusmill.core.io.digests import digest_value


def source_digest() -> str:
    digests = {}
    for root in (PACKAGE, WORKFLOW / "scripts"):
        for folder, inner, files in os.walk(root):
            inner[:] = {*inner} - {"_workflow", "__pycache__"}
            for path in (f"{folder}/{name}" for name in files if name.endswith(".py")):
                with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - pathlib would take thrice as long
                    digests[root.name + path.removeprefix(str(root))] = sha256(file.read()).hexdigest()
    return digest_value(digests)


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Of those that are installed, by their NAME-VERSION.dist-info folders: importlib.metadata is slow."""
    found: dict[str, str] = {}
    for folder in reversed(sys.path):
        with suppress(OSError):
            names = (name for name in os.listdir(folder) if name.endswith(".dist-info"))  # noqa: PTH208
            found |= dict(name.removesuffix(".dist-info").lower().partition("-")[::2] for name in names)
    asked = {each: found.get(each.replace("-", "_")) or _version_of_egg(each) for each in packages}
    return {package: version for package, version in asked.items() if version}


def _version_of_egg(package: str) -> str | None:
    from importlib import metadata

    return next((each.version for each in metadata.distributions(name=package)), None)
