"""`mnli`: GLUE's premises and hypotheses."""

from corpusmill.corpora.text.glue import Columns
from corpusmill.corpora.text.labels import MNLI_LABELS

read = Columns("MNLI", "index", "sentence1", "sentence2", "gold_label", MNLI_LABELS).read
