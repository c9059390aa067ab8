import hashlib
import os

import pytest

from corpusmill.core.io import digests, stamps
from corpusmill.core.io.digests import DigestCache


@pytest.mark.parametrize("method", ["digest", "digest_referenced"])
def test_an_unchanged_file_is_read_once_and_a_changed_one_again(tmp_path, monkeypatch, method):
    monkeypatch.setattr(stamps, "SETTLED_AFTER_NS", 0)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".snakemake").mkdir()
    reads = []
    real = digests.digest_file
    monkeypatch.setattr(digests, "digest_file", lambda path: reads.append(path) or real(path))
    file = tmp_path / "corpus"

    def digest():
        cache = DigestCache(tmp_path)
        found = getattr(cache, method)(str(file))
        cache.save()
        return found

    file.write_bytes(b"one")
    assert digest() == digest() == hashlib.sha256(b"one").hexdigest()
    assert len(reads) == 1

    # The same size and mtime: only the change time tells.
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_bytes(b"two")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest() == hashlib.sha256(b"two").hexdigest()


def test_an_intact_output_is_read_once_and_a_damaged_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLED_AFTER_NS", 0)
    monkeypatch.chdir(tmp_path)
    for name in (".snakemake/log", "best/a", "best/b"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    entry, cache = {"path": "best", **digests.describe(tmp_path / "best")}, DigestCache(tmp_path)
    assert cache.damaged(entry) == []
    cache.save()
    with monkeypatch.context() as unread:
        unread.setattr(digests, "digest_file", None)
        assert DigestCache(tmp_path).damaged(entry) == []
    (tmp_path / "best/b").write_text("other")
    assert DigestCache(tmp_path).damaged(entry) == ["best/b"]


@pytest.mark.parametrize("prune", [False, True])
def test_what_another_process_has_saved_meanwhile_is_not_lost(tmp_path, monkeypatch, prune):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".snakemake").mkdir()

    def save(cache, key, prune=False):
        cache.keep(key, 1)
        cache.save(prune)

    save(stamps.Cache(tmp_path, "made"), "earlier")
    slow = stamps.Cache(tmp_path, "made")
    assert slow.get("earlier")
    save(stamps.Cache(tmp_path, "made"), "meanwhile")
    save(slow, "own", prune)
    found = stamps.Cache(tmp_path, "made")
    assert [bool(found.get(key)) for key in ("earlier", "meanwhile", "own")] == [not prune, True, True]
