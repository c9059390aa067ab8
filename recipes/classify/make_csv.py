"""From TICO-19's translation memory to three CSV files: each English sentence, and the kind of its source."""

import csv
import random
from pathlib import Path
from xml.etree import ElementTree

SOURCES = {"CMU": "medical phrase book", "wiki": "Wikipedia"}

rows = {}
for unit in ElementTree.parse("data/tico19/all.en-fr.tmx").iter("tu"):
    sentence, source = " ".join(unit.findtext("tuv/seg").split()), unit.get("tuid").partition("_")[0]
    rows.setdefault(sentence.casefold(), (sentence, SOURCES.get(source, source)))  # No sentence twice.
shuffled = list(rows.values())
random.Random(1).shuffle(shuffled)
for name, part in (("dev", shuffled[:300]), ("test", shuffled[300:900]), ("train", shuffled[900:])):
    with Path(f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Sentence", "Source"), *part])
