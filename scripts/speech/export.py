"""Export the best model to ONNX and MindIR."""

from corpusmill.core.steps.job import Job, run
from corpusmill.speech.export.folder import export_model


def main(job: Job) -> None:
    export_model(job.input("model"), job.output("export"), job.scratch)


if __name__ == "__main__":
    run(main)
