"""Documents to TFRecord files: the training shards, and one file per evaluation corpus."""

from collections.abc import Iterable
from itertools import islice
from random import Random

from corpusmill.core.errors import UserError
from corpusmill.core.job import Job
from corpusmill.core.randomness import derive_seed
from corpusmill.corpora.records import Record, read_records
from corpusmill.corpora.sentences import sentences
from corpusmill.pretraining.data_settings import Instances, Sharding
from corpusmill.pretraining.instances import Document, InstanceMaker
from corpusmill.pretraining.tfrecord import encode_example, write_tfrecord
from corpusmill.pretraining.wordpiece import Encoder, read_vocabulary


def _tokenise(records: Iterable[Record], encoder: Encoder, longest: int) -> list[Document]:
    """A sentence too long for any record goes on as another, or most of it would never be seen."""
    documents = (
        [
            pieces[start : start + longest]
            for pieces in map(encoder.encode, sentences(record.data["text"]))
            for start in range(0, len(pieces), longest)
        ]
        for record in records
    )
    return [document for document in documents if document]


def write_shard(job: Job, settings: Instances, sharding: Sharding) -> None:
    shard, seed = job.setting("shard"), job.setting("seed")
    encoder = Encoder(read_vocabulary(job.input("vocab")), settings.lowercase)
    maker, longest = InstanceMaker(encoder.ids, settings), settings.max_seq_length - 3
    source = job.input("documents")
    documents = _tokenise(islice(read_records(source), shard, None, sharding.shards), encoder, longest)
    own = len(documents)
    if own == 1:  # It borrows its false next sentences from another shard's document.
        other = 1 if shard == 0 else 0
        documents += _tokenise(islice(read_records(source), other, other + 1), encoder, longest)

    examples = [
        encode_example(features)
        for index in range(own)
        for turn in range(sharding.dupe_factor)
        for features in maker.instances(documents, index, Random(derive_seed(seed, shard, index, turn)))
    ]
    Random(derive_seed(seed, "shuffle", shard)).shuffle(examples)
    write_tfrecord(job.output("records"), examples)
    job.count(documents=own, records=len(examples))
    if shard == 0:
        _remove_surplus(job, sharding.shards)


def _remove_surplus(job: Job, shards: int) -> None:
    """Shards of an earlier, higher count would pass for part of data/train/*.tfrecord."""
    for path in (job.results.root / job.plan["outputs"]["records"]).parent.glob("*.tfrecord"):
        receipt = job.results.receipt(f"{job.name.rpartition('/')[0]}/{path.stem}")
        if receipt.exists() and int(path.stem) >= shards:
            path.unlink()
            receipt.unlink()


def write_evaluation_records(job: Job, settings: Instances) -> None:
    """The masks do not depend on the model's seed, so that scores compare across seeds."""
    encoder = Encoder(read_vocabulary(job.input("vocab")), settings.lowercase)
    maker = InstanceMaker(encoder.ids, settings)
    documents = _tokenise(read_records(job.input("documents")), encoder, settings.max_seq_length - 3)
    if not documents:
        raise UserError("This corpus has no word that the tokeniser keeps. Check that it is text.")
    examples = [
        encode_example(features)
        for index in range(len(documents))
        for features in maker.instances(documents, index, Random(derive_seed("evaluation", index)))
    ]
    write_tfrecord(job.output("records"), examples)
    job.count(documents=len(documents), records=len(examples))
