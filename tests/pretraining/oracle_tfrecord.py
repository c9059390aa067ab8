"""Run in the tensorflow environment: a file's records as tf.data reads them, checksums included."""

import json
import sys

import tensorflow as tf

columns = {}
for record in tf.data.TFRecordDataset(sys.argv[1]):
    for name, feature in tf.train.Example.FromString(record.numpy()).features.feature.items():
        columns.setdefault(name, []).append(list(getattr(feature, feature.WhichOneof("kind")).value))
print(json.dumps(columns))
