"""Spoil half of the pairs, in four ways that crawls have. The default filters cannot see the last."""

import json
import random
import sys

records = [json.loads(line) for line in sys.stdin.buffer]
german = [record["translation"]["de"] for record in records]
chance = random.Random(1)
for record in records:
    en, de = record["translation"]["en"], record["translation"]["de"]
    untranslated, swapped, cut_short = (en, en), (de, en), (en, " ".join(de.split()[:2]))
    misaligned = (en, chance.choice(german))
    if chance.random() < 0.5:
        en, de = chance.choice([untranslated, swapped, cut_short, misaligned])
    print(json.dumps(record | {"translation": {"en": en, "de": de}}))
