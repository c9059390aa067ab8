"""Run a causal model over LAMBADA's passages or a WikiText."""

from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.pretrained.runtime import start_torch
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.folders import check_model
from corpusmill.tasks.zero_shot.model import LanguageModel
from corpusmill.tasks.zero_shot.predicting import predict_last_words, predict_text
from corpusmill.tasks.zero_shot.settings import LastWord, zero_shot_settings


def main(job: Job) -> None:
    settings, folder = zero_shot_settings(job), model_folder(job)
    length = check_model(folder, settings.needs)
    model, examples = LanguageModel(folder, start_torch(job)), list(read_json_lines(job.input("examples")))
    if isinstance(settings, LastWord):
        rows = list(predict_last_words(model, examples, settings, length))
        if cut := sum(row["tokens_cut"] > 0 for row in rows):
            job.say(f"{cut:,} passages are longer than {length} tokens, and lost their beginning")
    else:
        rows = [predict_text(model, text, settings, length) for text in examples]
    if job.rank == 0:
        job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
