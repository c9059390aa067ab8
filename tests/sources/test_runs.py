import gzip
import io
import json
import re
import shutil
from base64 import b64encode
from contextlib import chdir

import numpy as np
import pytest
import soundfile

from corpusmill.core.errors import UserError
from corpusmill.corpora.records import read_records
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans
from tests.project import Project
from tests.sources.server import sha256, tar, zipped

PAIRS = {
    "c/a.en": b"one\n\nthree\n",
    "c/a.de": b"eins\nzwei\ndrei\n",
    "c/b.en": b"four\n",
    "c/b.de": b"vier\n",
}
GERMAN = ["eins", "drei", "vier"]


def records(project, corpus="c"):
    project.build(f"corpora/{corpus}")
    return list(read_records(project.results / f"corpora/{corpus}/records.zst"))


def pending(project):
    project.save_config()
    with chdir(project.folder):
        graph = Graph(config := load_config([]))
        return Plans(graph, config.folder, graph.target("data")).pending


def together(*offers):
    return {key: [offer[key] for offer in offers] for key in ("url", "sha256")}


def by_language(**offers):
    return {key: {language: offer[key] for language, offer in offers.items()} for key in ("url", "sha256")}


def flac(pitch):
    soundfile.write(file := io.BytesIO(), np.sin(np.arange(8000) * pitch) / 2, 16000, format="FLAC")
    return file.getvalue()


def librispeech(pitch=0.1):
    chapter = "LibriSpeech/dev-clean/1/2/1-2"
    files = {f"{chapter}.trans.txt": b"1-2-0 ONE\n1-2-1 TWO\n", "LibriSpeech/README.TXT": b"Read me"}
    return tar(files | {f"{chapter}-0.flac": flac(pitch), f"{chapter}-1.flac": flac(0.2)}, "gz")


def side(language):
    return {name: text for name, text in PAIRS.items() if name.endswith(language)}


LAYOUTS = {
    "files by language": lambda offer: by_language(
        **{
            language: together(*(offer(name, gzip.compress(text)) for name, text in side(language).items()))
            for language in ("en", "de")
        }
    ),
    "one archive": lambda offer: offer("c", tar(PAIRS, "xz")) | {"path": {"en": "c/*.en", "de": "**/*.de"}},
    "an archive by language": lambda offer: by_language(
        en=offer("en.zip", zipped(side("en"))), de=offer("de.zip", zipped(side("de")))
    ),
    "several archives": lambda offer: (
        together(
            *(offer(part, tar({name: PAIRS[name] for name in PAIRS if f"/{part}" in name})) for part in "ab")
        )
        | {"path": {"en": ["c/a.en", "c/b.en"], "de": ["c/a.de", "c/b.de"]}}
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_parallel_text_comes_in_any_layout(project, server, layout):
    project.config["corpora"]["c"] = {"format": "parallel", **LAYOUTS[layout](server.offer)}
    found = records(project)
    assert [record.data["translation"]["de"] for record in found] == GERMAN
    assert re.fullmatch(r"results/downloads/.*a\.en:3", found[1].source)


def test_a_path_that_the_archive_lacks_names_the_nearest_and_costs_no_second_download(project, server):
    project.config["corpora"]["c"] = {
        "format": "lines",
        "path": "b.en",
        **server.offer("c.zip", zipped(PAIRS)),
    }
    with pytest.raises(
        UserError, match=r"corpora\.c\.path: nothing in .* matches b\.en\. Did you mean 'c/b\.en'"
    ):
        records(project)
    project.config["corpora"]["c"]["path"] = "c/b.en"
    assert pending(project) == {"corpora/c"}


def test_no_download_goes_unread(project, server):
    offers = together(server.offer("a", tar(PAIRS)), server.offer("b", tar({"other": b"x"})))
    project.config["corpora"]["c"] = {"format": "lines", "path": "c/b.en", **offers}
    with pytest.raises(UserError, match=r"names nothing in downloads/b-.*It holds other\."):
        records(project)


def test_a_refused_archive_leaves_nothing(project, server):
    project.config["corpora"]["c"] = {"format": "lines", **server.offer("a", tar(PAIRS | {"../x": b"x"}))}
    with pytest.raises(UserError, match="leads out of its folder"):
        records(project)
    assert not [*project.results.rglob("a.en"), *project.results.glob("receipts/*")]


def test_speech_in_an_archive_counts_by_content_and_stays_inside_it(project, server):
    project.config["results"] = "out [1]"
    project.results = project.folder / "out [1]"
    for pitch in (0.1, 0.3):
        project.config["corpora"]["c"] = {
            "format": "librispeech",
            **server.offer("dev.tgz", librispeech(pitch)),
        }
        first, second = (record.data for record in records(project))
        assert (first["audio_sha256"], first["duration"], second["text"]) == (sha256(flac(pitch)), 0.5, "TWO")
        assert (project.folder / first["audio_filepath"]).read_bytes() == flac(pitch)
    manifest = json.dumps({"audio_filepath": str(project.write("own.flac", flac(0.1))), "text": "one"})
    project.config["corpora"]["c"] = {"format": "nemo", **server.offer("m.jsonl", manifest.encode())}
    with pytest.raises(UserError, match=r"m\.jsonl:1: .*own\.flac is outside the download"):
        records(project)


def test_perplexity_reads_the_fetched_text_as_it_does_a_local_one(project, server):
    text = b" \n = Title = \n \n Some @-@ thing . \n"
    project.write("wiki.tokens", text)
    project.config["corpora"] = {
        "near": {"format": "wikitext", "path": "wiki.tokens"},
        "far": {"format": "wikitext", "path": "w/test", **server.offer("w.zip", zipped({"w/test": text}))},
    }
    project.config["tasks"] = {"p": {"task": "WIKITEXT103", "model": "some/model", "test": ["near", "far"]}}
    project.build("tasks/p/eval/near", "tasks/p/eval/far")
    assert project.rows("tasks/p/data/eval/far.jsonl") == project.rows("tasks/p/data/eval/near.jsonl") != []


def test_a_whole_run_from_prepare_to_audit(tmp_path, server, cache):
    project = Project(tmp_path / "first")
    server.login = "Basic " + b64encode(b"me:hunter2").decode()
    shared = server.offer("c.tgz?token=opensesame", tar(PAIRS, "gz"))
    speech = server.offer("dev.tgz", librispeech())
    for offer in (shared, speech):
        offer["url"] = offer["url"].replace("//", "//me:hunter2@")
    corpora = {
        "pairs": {"format": "parallel", "path": {"en": "c/*.en", "de": "c/*.de"}, **shared},
        "mono": {"format": "lines", "path": "c/b.de", **shared},
        "speech": {"format": "librispeech", "url": speech["url"]},
    }
    project.config["corpora"] = corpora
    said = project.command("check").stdout
    assert "to fetch" in said
    assert (server.requests, cache.exists()) == ([], False)

    server.faults.append({"cut": 100})
    said += project.command("prepare").stderr
    assert f"sha256: {speech['sha256']}" in said
    assert len(server.requests) == 3
    server.stop()
    shutil.rmtree(cache)
    assert project.steps_run_by() == {"corpora/pairs", "corpora/mono", "corpora/speech", "scores"}
    for secret in ("hunter2", "opensesame"):
        files = (path for path in project.folder.rglob("*") if path.is_file() and path.name != "config.yaml")
        assert [path for path in files if secret.encode() in path.read_bytes()] == []
        assert secret not in said
    with chdir(project.folder):
        assert list(Graph(load_config([])).downloads.lines_to_pin()) == [
            ("speech", f"sha256: {speech['sha256']}")
        ]

    # Neither a move, nor a pin, nor a new password redoes anything.
    project.folder.rename(tmp_path / "moved")
    project = Project(tmp_path / "moved")
    project.config["corpora"] = corpora
    corpora["speech"] |= {"sha256": speech["sha256"], "url": speech["url"].replace("hunter2", "new")}
    assert project.steps_run_by() == set()
    assert json.loads(project.command("cat", "mono").stdout) == {"text": "vier"}

    project.command("audit", "verify")
    assert "recorded copy was checked" in project.command("audit", "replay").stdout
    assert "dropped (empty)" in project.command("audit", "trace", "c/a.en:2").stdout
    assert shared["sha256"][:12] in project.command("audit", "trace", "corpora/pairs").stdout
    next(project.results.rglob("1-2-0.flac")).write_bytes(flac(0.3))
    assert "1-2-0.flac" in project.command("audit", "verify", succeeds=False).stdout

    corpora["speech"]["sha256"] = sha256(b"other")
    assert {step.partition("-")[0] for step in pending(project)} == {"downloads/dev.tgz", "corpora/speech"}
