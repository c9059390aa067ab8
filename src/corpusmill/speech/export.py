"""A published model as a folder that others can run: ONNX, MindIR, labels and the features' settings."""

import shutil
from pathlib import Path

from corpusmill.core.files import read_json, write_json
from corpusmill.speech.data_settings import Features, Stride
from corpusmill.speech.exported import CONFIG, EXPORT_VERSION, LABELS, ONNX
from corpusmill.speech.layers import context, read_layers
from corpusmill.speech.mindir import write_mindir
from corpusmill.speech.onnx_export import write_onnx
from corpusmill.speech.settings import Architecture


def export_model(best: Path, folder: Path, scratch: Path) -> None:
    shape = Architecture.model_validate(read_json(best / CONFIG)["architecture"])
    layers = read_layers(best, shape)
    inputs = shape.model_dump(mode="json", include={*Features.model_fields, *Stride.model_fields})
    write_json(folder / CONFIG, {"format_version": EXPORT_VERSION, "context": context(layers), **inputs})
    shutil.copyfile(best / LABELS, folder / LABELS)
    write_onnx(folder / ONNX, layers)
    write_mindir(folder, layers, scratch)
