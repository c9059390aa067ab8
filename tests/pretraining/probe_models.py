"""Run in the tensorflow environment: export each type before and after some updates, with what it saw."""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

sys.path.append(str(Path(__file__).parent))
from toys import PIECES, RECORDS, batch_of, flat, toy

from corpusmill.core.training.randomness import derive_seed
from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.model.encoder import Dropout
from corpusmill.pretraining.model.export import export_model
from corpusmill.pretraining.model.objectives import _sample
from corpusmill.pretraining.model.updates import Updater
from corpusmill.pretraining.model.weights import Model

folder, seen = Path(sys.argv[1]), {}
(folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in PIECES))
tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.experimental.enable_op_determinism()


def export(objective, path):
    weights = {name: weight.numpy() for name, weight in objective.weights.items()}
    export_model(Model(objective.shapes, weights), 0, folder / "vocab.txt", True, folder / path)


for model_type in ("bert", "albert", "electra"):
    settings, objective = toy(model_type, micro_batch_size=1)
    update, batch = Updater(objective, settings, Ranks(), 1), batch_of(model_type)
    export(objective, f"{model_type}/before")
    for step in range(3):
        prepared = objective.prepare(batch, derive_seed(1, "masks", step), slice(None), RECORDS)
        outputs = objective.outputs(prepared, Dropout())._asdict()
        losses = update(batch, step)
        np.savez(
            folder / f"{model_type}/{step}", **prepared, **outputs, losses=losses, rate=settings.rate(step)
        )
    export(objective, f"{model_type}/after")

many = objective.prepare(batch_of("electra", records=2100), 1, slice(None), 2100)
np.savez(folder / "masks", **many)
chances = tf.math.log([[0.0, 0.7, 0.0, 0.2, 0.1, 0.0]] * 1000)
seen["draws"] = np.bincount(_sample(chances, (tf.range(1000.0)[:, None] + 0.5) / 1000), minlength=6).tolist()


def moved(**options):
    """How far the first update that is not skipped moves each weight, and the updates skipped before it."""
    settings, objective = toy("electra", num_hidden_layers=1, **options)
    update, before = Updater(objective, settings, Ranks(), 1), flat(objective)
    for skipped in range(20):
        update(batch_of("electra"), 0)
        if (flat(objective) != before).any():
            return flat(objective) - before, skipped
    raise AssertionError("Every update was skipped.")


plain, _ = moved()
for name, options in {"xla": {"xla": True}, **{f: {"precision": f} for f in ("bfloat16", "float16")}}.items():
    change, skipped = moved(**options)
    seen[name] = {"error": float(np.linalg.norm(change - plain) / np.linalg.norm(plain)), "skipped": skipped}
print(json.dumps(seen))
