import hashlib
import os

import pytest

from corpusmill.core.io import digests
from corpusmill.core.io.digests import DigestCache


@pytest.mark.parametrize("method", ["digest", "digest_referenced"])
def test_an_unchanged_file_is_read_once_and_a_changed_one_again(tmp_path, monkeypatch, method):
    monkeypatch.setattr(digests, "SETTLED_AFTER_NS", 0)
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
