"""TFRecords as batches. It may import only TensorFlow and numpy."""
