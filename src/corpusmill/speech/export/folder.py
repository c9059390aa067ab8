"""A published model as a folder that others can run: ONNX, MindIR, labels and the features' settings."""

from pathlib import Path

from corpusmill.core.io.files import write_json
from corpusmill.speech.data.settings import Features, Stride
from corpusmill.speech.export.exported import EXPORT_VERSION, ONNX
from corpusmill.speech.export.layers import read_layers
from corpusmill.speech.export.mindir import write_mindir
from corpusmill.speech.export.onnx_export import write_onnx
from corpusmill.speech.model.folders import CONFIG, LABELS, Description


def export_model(best: Path, folder: Path, scratch: Path) -> None:
    described = Description.read(best)
    shape = described.shape
    layers = read_layers(best, shape)
    inputs = shape.model_dump(mode="json", include={*Features.model_fields, *Stride.model_fields})
    write_json(folder / CONFIG, {"format_version": EXPORT_VERSION, "context": shape.context, **inputs})
    described.labels.write(folder / LABELS)
    write_onnx(folder / ONNX, layers)
    write_mindir(folder, layers, scratch)
