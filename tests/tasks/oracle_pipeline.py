"""Run in the torch environment: label examples with transformers' own pipeline."""

import json
import sys
from pathlib import Path

from transformers import pipeline

rows = map(json.loads, Path(sys.argv[2]).read_text().splitlines())
pairs = [{"text": row["text_a"], "text_pair": row["text_b"]} for row in rows]
print(json.dumps([answer["label"] for answer in pipeline("text-classification", sys.argv[1])(pairs)]))
