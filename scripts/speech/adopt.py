"""Copy an earlier model that is only to be scored."""

from corpusmill.core.steps.job import run
from corpusmill.speech.model.pretrained import publish_pretrained

if __name__ == "__main__":
    run(publish_pretrained)
