import gzip
import random
import shutil
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.sources import transfer
from corpusmill.corpora.sources.addresses import MIRROR_VARIABLE, Source
from corpusmill.corpora.sources.cache import obtain
from tests.sources.server import sha256

OLD, NEW = (random.Random(seed).randbytes(10_000) for seed in (1, 2))
both_ways = pytest.mark.parametrize("pinned", [True, False])


def offered(server, content=OLD, pinned=True, name="f"):
    keys = server.offer(name, content)
    return Source(keys["url"], keys["sha256"] if pinned else None)


def fetched(source, say=print):
    file, digest = obtain(source, say)
    assert sha256(file.read_bytes()) == digest
    return file.read_bytes()


def whole_files(cache):
    return [path.name for path in cache.iterdir() if not path.suffix]


@both_ways
@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
def test_a_broken_download_carries_on_as_long_as_it_gains(server, pinned, validator):
    server.validator = validator
    server.faults += [{"cut": 1000}] * 8
    assert fetched(offered(server, pinned=pinned)) == OLD
    assert server.sent == len(OLD)
    assert server.requests[-1]["Range"] == "bytes=8000-"
    assert server.requests[-1]["If-Range"]


@pytest.mark.parametrize(("pinned", "sent"), [(True, 10_000), (False, 13_000)])
def test_without_a_validator_only_a_pinned_file_is_joined(server, pinned, sent):
    server.validator = None
    server.faults.append({"cut": 3000})
    assert fetched(offered(server, pinned=pinned)) == OLD
    assert server.sent == sent


@both_ways
def test_a_server_that_ignores_range_is_read_from_the_start(server, pinned):
    server.ranges = False
    server.faults.append({"cut": 3000})
    assert fetched(offered(server, pinned=pinned)) == OLD


@pytest.mark.parametrize("if_range", [True, False])
def test_two_versions_of_a_file_are_never_joined(server, if_range):
    server.if_range = if_range
    server.faults.append({"cut": 3000, "body": OLD})
    assert fetched(offered(server, NEW, pinned=False)) == NEW


@both_ways
def test_one_that_keeps_breaking_is_refused_and_the_next_run_carries_on(server, cache, pinned):
    source = offered(server, pinned=pinned)
    server.faults += [{"cut": 4000}, *[{"cut": 0}] * 5]
    with pytest.raises(UserError, match="in 5 attempts: the download broke off after 4,000 of 10,000 bytes"):
        fetched(source)
    assert whole_files(cache) == []
    assert fetched(source) == OLD
    assert server.sent == len(OLD)


def test_starting_over_is_no_gain(server):
    server.ranges = False
    server.faults += [{"cut": 3000}] * 50
    with pytest.raises(UserError, match="broke off"):
        fetched(offered(server))
    assert len(server.requests) == 6


def test_a_kill_after_the_last_byte_costs_nothing(server, cache):
    cache.mkdir(parents=True)
    (cache / f"{sha256(OLD)}.partial").write_bytes(OLD)
    assert fetched(offered(server)) == OLD
    assert server.sent == 0


def test_a_wrong_digest_is_fetched_again_and_then_refused(server, cache):
    source = offered(server)
    server.faults += [{"body": NEW}] * 3
    with pytest.raises(
        UserError, match=f"/f, fetched 2 times, has the SHA-256 {sha256(NEW)}.* is {sha256(OLD)}"
    ):
        fetched(source)
    assert [path.name for path in cache.iterdir() if path.stat().st_size] == []
    assert fetched(source) == OLD
    assert len(server.requests) == 4


def test_a_digest_shows_a_break_that_the_server_does_not(server):
    server.lengths = False
    server.faults.append({"cut": 3000})
    assert fetched(offered(server)) == OLD


def test_a_busy_server_is_waited_for(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0.5)
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=pauses.append, monotonic=lambda: 0))
    server.faults += [{"status": 503}, {"status": 502}, {"status": 429, "headers": {"Retry-After": 7}}]
    assert fetched(offered(server)) == OLD
    assert pauses == [0.5, 1, 7]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "404 Not Found. Check the URL"),
        ({"status": 403}, r"403 Forbidden. If it needs a login, put that in ~/\.netrc"),
        ({"status": 302, "headers": {"Location": "file:///etc/hostname"}}, "cannot be fetched"),
        ({"body": b""}, "is empty"),
        ({"body": b"\n<!DOCTYPE html>\n<title>Sign in</title>"}, "is a web page"),
    ],
)
def test_what_no_retry_would_mend_is_refused_at_once(server, cache, fault, message):
    server.faults.append(fault)
    with pytest.raises(UserError, match=message):
        fetched(offered(server, pinned=False))
    assert (len(server.requests), whole_files(cache)) == (1, [])


def test_an_unreachable_server_is_named_without_the_credentials(server):
    server.stop()
    said = []
    with pytest.raises(UserError, match=r"Connection refused.*set `mirror`") as refusal:
        fetched(Source(f"http://me:hunter2@{server.host}/f?token=hunter2", None), said.append)
    assert f"{server.host}/f" in str(refusal.value)
    assert "hunter2" not in f"{refusal.value}{said}"


def test_a_file_too_large_for_the_disk_is_not_begun(server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=9999))
    with pytest.raises(UserError, match="set CORPUSMILL_CACHE"):
        fetched(offered(server))


def test_redirects_are_followed_and_bytes_stay_as_they_are(server):
    source = offered(server, packed := gzip.compress(OLD), name="elsewhere")
    server.faults += [
        {"status": 302, "headers": {"Location": "/elsewhere"}},
        {"headers": {"Content-Encoding": "gzip"}},
    ]
    assert fetched(Source(f"http://{server.host}/f", source.sha256)) == packed


def test_a_login_comes_from_the_url_or_from_netrc(server, tmp_path, monkeypatch):
    server.login = "Basic " + b64encode(b"me:p/w").decode()
    assert fetched(Source(offered(server).url.replace("//", "//me:p%2Fw@"), None)) == OLD
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password p/w\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert fetched(offered(server, NEW)) == NEW


def test_the_cache_serves_any_url_with_that_digest_unless_it_is_damaged(server, cache):
    assert fetched(offered(server, pinned=False)) == fetched(offered(server, name="moved")) == OLD
    assert len(server.requests) == 1
    (cache / sha256(OLD)).write_bytes(NEW)
    assert fetched(offered(server)) == OLD


def test_an_unpinned_file_is_fetched_again_only_once_it_has_changed(server):
    said = []
    for content in (OLD, OLD, NEW):
        assert fetched(offered(server, content, pinned=False), said.append) == content
    assert sum("100%" in line for line in said) == 2


def test_runs_that_want_the_same_file_fetch_it_once(server):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fetched, [offered(server)] * 4)) == {OLD}
    assert len(server.requests) == 1


def test_the_bar_shows_the_share_and_the_time_left(server, monkeypatch):
    monkeypatch.setattr(transfer, "FIRST_BAR_SECONDS", 0)
    server.faults.append({"cut": 2500})
    monkeypatch.setattr(transfer, "BLOCK_BYTES", 2500)
    fetched(offered(server), (said := []).append)
    bars = [line for line in said if line.startswith("[")]
    assert bars[0].startswith("[#####---------------]  25%") and bars[0].endswith("left")
    assert bars[-1].startswith("[####################] 100%")


def test_a_mirror_takes_the_origins_place_and_gets_none_of_its_secrets(server, monkeypatch):
    origin = f"me:hunter2@{server.host}"
    monkeypatch.setenv(MIRROR_VARIABLE, f"http://{server.host}/mirror/")
    server.offer(path := f"mirror/{server.host}/a/f?part=1", OLD)
    assert fetched(Source(f"http://{origin}/a/f?part=1&token=hunter2", sha256(OLD))) == OLD
    assert [(each["path"], each.get("Authorization")) for each in server.requests] == [(f"/{path}", None)]


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_a_folder_can_be_the_mirror(server, tmp_path, monkeypatch, prefix):
    monkeypatch.setenv(MIRROR_VARIABLE, f"{prefix}{tmp_path}")
    source = offered(server, name="a%20b")
    with pytest.raises(UserError, match=f"The mirror has no {tmp_path}/{server.host}/a b"):
        fetched(source)
    (tmp_path / server.host).mkdir()
    (file := tmp_path / server.host / "a b").write_bytes(NEW)
    with pytest.raises(UserError, match="has the SHA-256"):
        fetched(source)
    file.write_bytes(OLD)
    assert (fetched(source), server.requests) == (OLD, [])
