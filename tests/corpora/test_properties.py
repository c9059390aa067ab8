"""For any input: all is accounted for, boundaries change nothing, and what we write we read back."""

from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.core.io import compression
from corpusmill.core.scoring.scores import Score, read_scores, write_scores
from corpusmill.core.steps.step import Step
from corpusmill.corpora.formats import nemo, tfrecord
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.corpora.records import Record, one_line, read_records, write_records
from corpusmill.corpora.settings import KINDS
from corpusmill.corpora.text import quoting
from corpusmill.pretraining.data.tfrecord import Feature, RecordEncoder
from corpusmill.speech.data.manifests import read_shard, write_manifest
from corpusmill.translation.data import shards
from corpusmill.translation.data.cleaning import write_training_pairs
from corpusmill.translation.settings import Cleaning
from tests.corpora.samples import FOLDER, TEXT_FORMATS, job_of, read_sample, write_sample
from tests.corpora.savings import PACKED_AS, SAVED_AS

FEW = settings(max_examples=15)
TROUBLE = "aé最😀 \t\r\x01\x0b\x85\u2028,;'"
# These would end a string or an element, and so refuse the whole of a JSON array or a TMX file.
SYNTAX = '"\\<&'
ANY_TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from(TROUBLE + SYNTAX + "\n"), max_size=12)
SENTENCES = ANY_TEXT.map(lambda text: one_line(f"a{text}z")[0])


@contextmanager
def elsewhere():
    """A fresh working folder. A fixture's would be shared by all of a test's examples."""
    with TemporaryDirectory() as folder, chdir(folder):
        yield


def texts_for(form, garbled):
    """Each text that may be at fault has a sound one after it, so that the corpus as a whole is sound."""
    alphabet = TROUBLE + SYNTAX * (form not in ("tmx", "jasper", "dpr-train")) + "\udcff" * garbled
    troubled = st.lists(st.sampled_from(alphabet), max_size=5).map("".join)
    return st.lists(troubled, min_size=1, max_size=8).map(
        lambda middles: [
            text for n, middle in enumerate(middles) for text in (f"a {middle} z", f"é sound {n}")
        ]
    )


def options_for(form):
    repeats = {"filters": {"drop_duplicates": True}} if form == "lines" else {}
    return {"max_dropped": 1, **repeats, **({"quoted": False} if form == "tsv" else {})}


@pytest.mark.parametrize("form", TEXT_FORMATS)
@FEW
@given(data=st.data())
def test_read_equals_kept_plus_dropped(form, data):
    texts = data.draw(texts_for(form, garbled=True))
    with elsewhere():
        write_sample(form, texts)
        records, ledger, drops = read_sample(form, **options_for(form))
    assert ledger["read"] == len(texts) == len(records) + len(drops)
    assert (ledger["kept"], sum(ledger["dropped"].values())) == (len(records), len(drops))
    assert len({record.source for record in records} | {drop["source"] for drop in drops}) == len(texts)
    sound = [str(record.data) for record in records if "sound" in str(record.data)]
    assert all(text in found for text, found in zip(texts[1::2], sound, strict=True))


@pytest.mark.parametrize("form", KINDS)
@FEW
@given(data=st.data(), block=st.integers(4, 90))
@pytest.mark.slow
def test_block_boundaries_never_change_the_output(form, data, block):
    savings = SAVED_AS if form in TEXT_FORMATS else PACKED_AS
    how = data.draw(st.sampled_from([*savings, "plain"]))
    texts = data.draw(texts_for(form, garbled=how in ("plain", *PACKED_AS)))
    if how == "cr":  # There, a CR inside a text is a line end.
        texts = [text.replace("\r", "") for text in texts]
    with elsewhere(), pytest.MonkeyPatch.context() as patch:
        write_sample(form, texts, savings.get(how, bytes))
        whole = read_sample(form, **options_for(form))
        for module in (compression, quoting):
            patch.setattr(module, "BLOCK_BYTES", block)
        assert read_sample(form, **options_for(form)) == whole


@FEW
@given(
    st.lists(st.tuples(SENTENCES | ANY_TEXT.map("a{}z".format), SENTENCES), min_size=1), st.integers(4, 90)
)
def test_a_tsv_as_a_spreadsheet_quotes_it(pairs, block):
    rows = (
        "\t".join('"' + cell.replace('"', '""') + '"' for cell in pair) for pair in [("en", "de"), *pairs]
    )
    with elsewhere(), pytest.MonkeyPatch.context() as patch:
        write_sample("tsv")[0].write_bytes("\r\n".join(rows).encode())
        for module in (compression, quoting):
            patch.setattr(module, "BLOCK_BYTES", block)
        found = [tuple(data["translation"].values()) for data in read_sample("tsv").data]
    assert [[text.split() for text in pair] for pair in found] == [
        [one_line(text)[0].split() for text in pair] for pair in pairs
    ]


@FEW
@given(st.lists(SENTENCES, max_size=20), st.integers(1, 9))
def test_shards_of_text_merge_to_the_text(lines, count):
    with elsewhere():
        paths = [Path(f"{shard}.zst") for shard in range(count)]
        for shard, path in enumerate(paths):
            job = job_of(Step("s", "", 1, {}, settings={"shard": shard, "shards": count}))
            shards.write_text(path, shards.own_share(job, lines))
        assert list(shards.merged(paths)) == lines


@FEW
@given(st.lists(st.tuples(SENTENCES, st.floats(0.001, 1e4)), min_size=1, max_size=20), st.integers(1, 9))
def test_a_manifest_reads_back_whole_and_in_any_number_of_shards(utterances, count):
    rows = [
        {"audio_filepath": f"{FOLDER}/{n}.wav", "duration": duration, "text": text}
        for n, (text, duration) in enumerate(utterances)
    ]
    with elsewhere():
        job = job_of(Step("m", "", 1, {"train": "speech/m/data/train.jsonl"}))
        write_manifest(job, "train", rows)
        (manifest := Path("results/speech/m/data/train.jsonl")).parent.mkdir(parents=True)
        job.output("train").rename(manifest)
        as_corpus = [record.data for record in nemo.read(manifest, "utf-8")]
        in_shards = [row for shard in range(count) for row in read_shard(manifest, shard, count)]
        assert in_shards == as_corpus
        for row, found in zip(rows, as_corpus, strict=True):
            assert Path(found["audio_filepath"]).resolve() == Path(row["audio_filepath"]).resolve()
            assert (found["text"], found["duration"]) == (row["text"], row["duration"])


@FEW
@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=9))
def test_a_training_tsv_reads_back_as_the_pairs_that_were_read(pairs):
    pairs = [("first", "erster"), *pairs]
    lenient = dict.fromkeys(("drop_identical", "drop_wrong_language", "drop_duplicates"), False)
    with elsewhere():
        for side, file in enumerate(write_sample("parallel")):
            file.write_bytes("".join(f"{pair[side]}\n" for pair in pairs).encode())
        expected = read_sample("parallel").data
        assert [tuple(data["translation"].values()) for data in expected] == pairs
        (stored,) = Path("results").rglob("records.zst")
        outputs = {"train": "train.tsv.zst", **ledger_outputs("data")}
        job = job_of(Step("data", "", 1, outputs, inputs={"train": [str(stored.absolute())]}))
        write_training_pairs(job, Cleaning(src="en", trg="de", max_words=99, max_ratio=99, **lenient))
        job.output("train").rename(write_sample("tsv")[0])
        assert read_sample("tsv", quoted=False).data == expected


VALUES = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e300, 1e300) | ANY_TEXT


@FEW
@given(
    st.lists(st.builds(Record, ANY_TEXT, st.dictionaries(ANY_TEXT, VALUES | st.lists(VALUES)), st.just(())))
)
def test_stored_records_read_back(records):
    with elsewhere():
        write_records(Path("records.zst"), records)
        assert list(read_records(Path("records.zst"))) == records


@FEW
@given(st.integers(1, 63), st.integers(1, 200), st.integers(1, 5), st.integers(0, 2**32))
def test_tfrecords_read_back(bits, length, count, seed):
    random, largest = np.random.default_rng(seed), 2**bits - 1
    ids = random.integers(largest, size=(count, length), endpoint=True) >> random.integers(bits, size=length)
    features = {"input_ids": ids, "weights": random.normal(size=(count, 3)).astype(np.float32)}
    encoder = RecordEncoder({"input_ids": Feature(length, largest), "weights": Feature(3, 1, is_float=True)})
    with elsewhere():
        Path("r").write_bytes(encoder.encode(features).tobytes())
        found = [record.data for record in tfrecord.read(Path("r"), "")]
    assert found == [{name: rows[n].tolist() for name, rows in features.items()} for n in range(count)]


FIGURES = st.integers(-(10**9), 10**9).map(lambda number: number / 10**4)
CELLS = st.text(TROUBLE.replace("\r", "") + SYNTAX + "\n|:")


@FEW
@given(st.lists(st.builds(Score, *[CELLS] * 6, *[FIGURES] * 3, st.integers(0), CELLS), max_size=4))
def test_a_score_table_reads_back(scores):
    with elsewhere():
        write_scores(Path("scores.tsv"), scores)
        assert read_scores(Path("scores.tsv")) == scores
