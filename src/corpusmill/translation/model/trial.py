"""One update and one translation with the user's own Marian options or build, before any trainer starts."""

from collections import deque

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import fresh_folder, write_text
from corpusmill.core.steps.job import Job
from corpusmill.translation.evaluate.decoding import decode
from corpusmill.translation.model.folders import copy_vocabs, vocabs_of, write_decoder
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.model.options import Lesson, training_options
from corpusmill.translation.roles import Decoding

SENTENCE = "a"


def try_options(job: Job) -> None:
    lesson, marian, folder = job.settings(Lesson), Marian.of(job), job.scratch
    vocabs = copy_vocabs(vocabs_of(job.inputs("vocabs")), lesson.languages, folder)
    options = training_options(lesson, vocabs, len(marian.gpus), marian.threads)
    pair = f"{SENTENCE}\t{SENTENCE}"
    write_text(folder / "dev.tsv", f"{pair}\n")
    write_text(folder / "leg.tsv", f"{pair}\t0-0\n" if lesson.guided_alignment else f"{pair}\n")
    key = "marian_options"
    try:
        deque(marian.run("train", options, folder, folder / "leg.tsv"), maxlen=0)
        write_decoder(folder, options["model"], vocabs)
        if job.setting("ctranslate2"):
            from corpusmill.translation.export.ctranslate import export  # A site's environment may lack it.

            export(folder, folder / "exported", fresh_folder(folder / "exporting"))
        key = "decoder_options"
        decode(marian, [folder], job.settings(Decoding), [SENTENCE], folder)
    except UserError as error:
        build = ", and the build in `marian_dir`" if marian.runtime.marian_dir else ""
        raise UserError(f"A trial failed: {error}\nCheck this model's `{key}`{build}.") from error
    write_text(job.output("options"), yaml.safe_dump(options))
