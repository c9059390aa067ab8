"""The text files that users give beside their corpora: by name, a clean one and what reads it."""

from corpusmill.pretraining.data.wordpiece import read_vocabulary
from corpusmill.speech.data.steps import listed_in
from corpusmill.speech.evaluate.arpa import rewrite_arpa
from corpusmill.workflow.config.loading import load_config

CONFIG = """\
corpora:
  café: &pairs
    format: parallel
    path: {en: a.en, no: a.no}
  dev:
    <<: *pairs
    path: {en: "b.en", no: [b.no]}
translation:
  en-no: {src: en, trg: no, train: café, dev: dev, learning_rate: 1e-4}
"""
ARPA = """\
\\data\\
ngram 1=4
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.75\tcafé\t-0.25
-0.5\tthé

\\2-grams:
-0.25\t<s> café\t-0.125
-0.5\tcafé thé
-0.5\tthé </s>

\\3-grams:
-0.125\t<s> café thé

\\end\\
"""


def _read_arpa(path):
    rewrite_arpa(path, rewritten := path.with_name("rewritten"))
    return rewritten.read_text(errors="replace")


OTHER_FILES = {
    "config.yaml": (CONFIG, lambda path: load_config([path])),
    "vocab.txt": ("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ncafé\n##s\n", read_vocabulary),
    "labels.json": ('[\n "_",\n " ",\n "é"\n]\n', lambda path: listed_in(path, "labels")),
    "lm.arpa": (ARPA, _read_arpa),
}
