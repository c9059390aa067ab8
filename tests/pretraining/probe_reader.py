"""Run in a user's own TensorFlow environment: what the public reader gives. A record's ids are its number."""

import json
import os
import sys
from pathlib import Path

folder = Path(sys.argv[1])
for name in ("pydantic", "yaml", "filelock", "safetensors", "zstandard", "horovod"):
    sys.modules[name] = None

from corpusmill.pretraining import get_dataset_from_tfrecords  # noqa: E402

seen = {"tensorflow_came_early": "tensorflow" in sys.modules, "module": sys.modules["corpusmill"].__file__}

import tensorflow as tf  # noqa: E402


def write(name, numbers, compression=""):
    with tf.io.TFRecordWriter(str(folder / name), compression) as file:
        for number in numbers:
            ids = tf.train.Feature(int64_list=tf.train.Int64List(value=[number] * 4))
            features = dict.fromkeys(("input_ids", "token_type_ids", "attention_mask"), ids)
            file.write(tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString())
    return folder / name


def dataset(filenames, size=6, **given):
    usual = {"model_type": "electra", "max_seq_length": 4, "buffer_size": 10}
    return get_dataset_from_tfrecords(filenames=filenames, per_gpu_batch_size=size, **usual | given)


def numbers(batches, count):
    return [batch["input_ids"][:, 0].numpy().tolist() for batch in batches.take(count)]


def refusal(filenames, **given):
    try:
        numbers(dataset(filenames, **given), 30)
    except (ValueError, FileNotFoundError, tf.errors.DataLossError) as error:
        return str(error)
    return ""


# From 128 on a number takes two bytes, so the records of `uneven` differ in length.
even, uneven = write("a[1].tfrecord", range(50)), write("b.tfrecord", range(115, 145))
packed = [write("c.gz", range(50, 81), "GZIP"), write("d.zz", range(81, 115), "ZLIB")]
mixed = [even, str(uneven), *packed, write("empty", []), write("empty.gz", [], "GZIP")]
for index in range(20):
    write(f"many-{index}", range(index * (index + 1) // 2, (index + 1) * (index + 2) // 2))
many = str(folder / "many-*")

seen["mixed"], seen["many"] = numbers(dataset(mixed), 80), numbers(dataset(many), 80)
seen["reordered"], seen["reseeded"] = numbers(dataset(mixed[::-1]), 80), numbers(dataset(mixed, seed=1), 80)
seen["resumed"] = [
    (name, step, numbers(dataset(files, start_step=step), 30))
    for name, files, steps in (("mixed", mixed, (1, 21, 24, 47)), ("many", many, (9, 30, 35)))
    for step in steps
]
seen["far"] = [numbers(dataset(even, start_step=10**12 + step), 12 - step) for step in (0, 5)]
seen["tiny"] = numbers(dataset(folder / "many-1"), 1)

os.environ.update(HOROVOD_RANK="1", HOROVOD_SIZE="3")
seen["second_of_three"] = numbers(dataset(mixed, 2, start_step=3), 20)
seen["unsharded"] = numbers(dataset(mixed, shard=False), 80)
os.environ.update(HOROVOD_RANK="0", HOROVOD_SIZE="1")

content = even.read_bytes()
(folder / "flipped").write_bytes(content[:-8] + bytes([content[-8] ^ 1]) + content[-7:])
(folder / "cut").write_bytes(content[:-8])
(folder / "text").write_text("These are no records at all.\n" * 9)
seen["refusals"] = {
    "length": refusal(even, max_seq_length=8),
    "type": refusal(even, model_type="bert", max_predictions_per_seq=2),
    "unknown type": refusal(even, model_type="gpt"),
    "predictions": refusal(even, model_type="albert"),
    "batch": refusal(even, size=0),
    "missing": refusal([even, folder / "no/such*"]),
    "folder": refusal(folder),
    **{name: refusal(folder / name) for name in ("empty", "text", "flipped", "cut")},
}
# A resume that read its way to its place would meet the damage in the first records.
(folder / "seek").write_bytes(content[:180] + bytes([content[180] ^ 1]) + content[181:])
seen["refusals"]["seek"] = refusal(folder / "seek")
seen["past_damage"] = numbers(dataset(folder / "seek", 5, start_step=4), 2)

if len(sys.argv) > 2:
    google = dataset(sys.argv[2], 60, model_type="bert", max_seq_length=128, max_predictions_per_seq=20)
    batch = next(iter(google))
    seen["google"] = {name: [values.dtype.name, *values.shape] for name, values in batch.items()}
    seen["google_distinct"] = len({row.tobytes() for row in batch["input_ids"].numpy()})
print(json.dumps(seen))
