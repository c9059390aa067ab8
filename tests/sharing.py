"""Costly folders that all test processes share."""

from filelock import FileLock


def made_once(factory, worker_id, name, make):
    """The folder, and the text that `make` returned in the first process to need it."""
    base = factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / name
    output = folder.with_name(f"{name}.out")
    with FileLock(folder.with_name(f"{name}.lock")):
        if not folder.exists():
            folder.mkdir()
            output.write_text(str(make(folder)))
    assert output.exists(), f"Making {name} failed; the first test that needed it says why."
    return folder, output.read_text()
