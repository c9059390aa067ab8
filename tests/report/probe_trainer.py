"""A step that trains nothing, through the real loop. At the step in HALT_AT, it waits to be killed."""

import os
import time

from corpusmill.core.steps.job import run
from corpusmill.core.training.legs import Goal, Update, train_in_legs


class Trainer:
    def train(self, start, end):
        self.step = end
        for step in range(start + 1, end + 1):
            if str(step) == os.environ.get("HALT_AT"):
                time.sleep(600)
            yield Update(step, 1 / step, 0.5)

    def validate(self):
        return {"score": -abs(self.step - 20)}

    def save(self, state):
        (state / "step").write_text(str(self.step))

    export = save


if __name__ == "__main__":
    run(lambda job: train_in_legs(job, Goal("score", higher_is_better=True), lambda state: Trainer()))
