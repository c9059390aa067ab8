"""Run in the tensorflow environment: each file's features as tf.data's own parser gives them."""

import json
import sys

import tensorflow as tf

found = []
for path, layout in json.loads(sys.argv[1]):
    features = {
        name: tf.io.FixedLenFeature([length], tf.float32 if name == "masked_lm_weights" else tf.int64)
        for name, length in layout.items()
    }
    (records,) = tf.data.TFRecordDataset(path).batch(100_000)
    found.append(
        {name: rows.numpy().tolist() for name, rows in tf.io.parse_example(records, features).items()}
    )
print(json.dumps(found))
