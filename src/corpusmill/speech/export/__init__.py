"""A trained model as ONNX and MindIR."""
