"""A crate's own list of its files, and of what its author chose to put in. It is sealed as a receipt is."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self
from zipfile import ZIP_DEFLATED, ZipFile

from corpusmill.core.io.compression import BLOCK_BYTES
from corpusmill.core.io.digests import digest_blocks, digest_file
from corpusmill.core.io.files import json_text, read_versioned
from corpusmill.core.provenance.receipts import DAMAGE, require_texts, seal

INVENTORY, METADATA, VERIFICATION = "inventory.json", "ro-crate-metadata.json", "verification.json"
CODE, FACTS, WORKFLOW_COPY = "code", "scoring", "workflow"
INVENTORY_VERSION = 1


def is_crate(folder: Path) -> bool:
    """A results folder has plans, and may have been described as an RO-Crate by its owner."""
    return any((folder / name).exists() for name in (INVENTORY, METADATA)) and not (folder / "plans").is_dir()


def _digest_member(archive: ZipFile, name: str) -> str:
    with archive.open(name) as member:
        return digest_blocks(iter(lambda: member.read(BLOCK_BYTES), b""))


@dataclass(frozen=True)
class Inventory:
    with_models: bool = False
    withheld: Sequence[str] = ()
    """The files of predictions that were left out."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The digest of every other file in the crate."""

    @property
    def digest(self) -> str:
        return seal({"format_version": INVENTORY_VERSION, **asdict(self)})

    @property
    def text(self) -> str:
        return json_text({"format_version": INVENTORY_VERSION, **asdict(self), "seal": self.digest})

    def add_to(self, crate: Path) -> Self:
        """With the files of a folder or zip file that is otherwise whole, its RO-Crate metadata included."""
        if crate.is_dir():
            inside = (file for file in crate.rglob("*") if file.is_file())
            whole = replace(
                self, files={file.relative_to(crate).as_posix(): digest_file(file) for file in inside}
            )
            (crate / INVENTORY).write_bytes(whole.text.encode())
            return whole
        with ZipFile(crate, "a", ZIP_DEFLATED) as archive:
            whole = replace(self, files={name: _digest_member(archive, name) for name in archive.namelist()})
            archive.writestr(INVENTORY, whole.text)
        return whole

    @classmethod
    def read(cls, crate: Path) -> Self | None:
        """None if there is none, as in the first release's crates, or if it is not as it was written."""
        try:
            stored = read_versioned(crate / INVENTORY, INVENTORY_VERSION)
            found = cls(bool(stored["with_models"]), list(stored["withheld"]), dict(stored["files"]))
            require_texts(*found.withheld, *found.files.values())
            return found if found.text.encode() == (crate / INVENTORY).read_bytes() else None
        except DAMAGE:
            return None
