"""Train a teacher with Marian."""

from corpusmill.core.job import Job, run
from corpusmill.core.legs import train_in_legs
from corpusmill.translation.settings import Teacher
from corpusmill.translation.training import MarianTrainer, goal


def main(job: Job) -> None:
    settings = job.settings(Teacher)
    train_in_legs(job, goal(settings), lambda state: MarianTrainer(job, settings, state))


if __name__ == "__main__":
    run(main)
