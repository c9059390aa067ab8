"""Copy an earlier model that is only to be scored."""

from corpusmill.core.job import run
from corpusmill.speech.pretrained import publish_pretrained

if __name__ == "__main__":
    run(publish_pretrained)
