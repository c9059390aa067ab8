"""Fail unless Marian can make one update on the device, `cpu` or `gpu`. It writes to the working folder."""

import os
import sys
from pathlib import Path

Path("text").write_text("a b\nb a\n", encoding="utf-8")
Path("vocab.yml").write_text("</s>: 0\n<unk>: 1\na: 2\nb: 3\n", encoding="utf-8")
options = "--train-sets text text --vocabs vocab.yml vocab.yml --after 1u --shuffle none --workspace 16 "
options += (
    "--type transformer --dim-emb 8 --transformer-dim-ffn 8 --enc-depth 1 --dec-depth 1 --log-level warn "
)
options += "--devices 0" if sys.argv[1] == "gpu" else "--cpu-threads 1"
os.execv(sys.executable, [sys.executable, "-m", "pymarian", "train", *options.split()])
