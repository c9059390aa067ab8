"""A project with every task, on tiny models and made-up corpora of sizes that divide by nothing."""

import json
import random

import yaml

from tests.project import Project

WORDS = [
    first + second for first in ("ba", "ko", "mi", "su", "te") for second in ("n", "l", "ra", "po", "di", "x")
]
TASKS = """
qqp: &tuned
  {task: QQP, model: bert, train: qqp, dev: [qqp-a, qqp-b], test: qqp-blind, seq_length: 12, threads: 1,
   batch_size: 16, micro_batch_size: 4, learning_rate: 0.003, warmup_steps: 2, epochs: 6, leg_steps: 15,
   keep_last: true}
race: {<<: *tuned, task: RACE, train: race, dev: race-dev, test: [], seq_length: 140, epochs: 4}
last: {task: LAMBADA, model: gpt, test: lambada, strict_lambada: true, threads: 1}
ppl: {task: WIKITEXT103, model: gpt, test: wiki, overlapping_eval: 7, eval_micro_batch_size: 3, threads: 1}
ict: &retriever
  {task: ICT, model: bert, train: passages, seq_length: 24, batch_size: 16, micro_batch_size: 4, epochs: 8,
   learning_rate: 0.002, warmup_steps: 2, pooling: mean, similarity: cosine, threads: 1}
dpr:
  {task: RET-FINETUNE-NQ, model: tasks/ict, train: nq, dev: nq-dev, test: questions, passages: passages,
   seq_length: 24, batch_size: 12, micro_batch_size: 4, steps: 6, leg_steps: 2, learning_rate: 0.001,
   warmup_steps: 2, share_encoders: false, train_with_neg: true, train_hard_neg: 2, questions_per_pool: 4,
   val_av_rank_hard_neg: 1, faiss_topk_retrievals: 20, shards: 2, threads: 1}
"""


def suite(folder, models=None):
    project, draw = Project(folder), random.Random(0)
    project.config["tasks"] = yaml.safe_load(TASKS)
    for name in ("bert", "gpt") if models else ():
        (folder / name).symlink_to(models / name)

    def add(name, form, text):
        project.write(f"data/{name}", text)
        project.config["corpora"][name] = {"format": form, "path": f"data/{name}"}

    def words(least, most):
        return " ".join(draw.choices(WORDS[4:], k=draw.randint(least, most)))

    for name, size in (("qqp", 101), ("qqp-a", 23), ("qqp-b", 11)):
        labels = [draw.randrange(2) for _ in range(size)]
        rows = (
            f"{n}\t{WORDS[label]} {words(1, 12)}\t{words(1, 6)}\t{label}\n" for n, label in enumerate(labels)
        )
        add(name, "qqp", "id\tquestion1\tquestion2\tis_duplicate\n" + "".join(rows))
    add("qqp-blind", "qqp", f"id\tquestion1\tquestion2\n5\t{WORDS[1]} {words(2, 3)}\t{words(2, 3)}\n")

    def exam(question):
        answer = draw.randrange(4)
        options = [WORDS[0] if n == answer else words(1, 2) for n in range(4)]
        row = {
            "article": words(3, 20),
            "questions": [question],
            "options": [options],
            "answers": ["ABCD"[answer]],
        }
        return json.dumps(row) + "\n"

    add("race", "race", "".join(exam(f"{words(1, 3)} _ .") for _ in range(67)))
    add(
        "race-dev",
        "race",
        "".join(exam(f"{words(1, size)}?") for size in [3] * 12) + exam(f"_ {words(140, 140)}"),
    )

    texts = [" ".join(WORDS[start : start + 3 + start % 5]) for start in range(23)] + [words(60, 60)]
    add("lambada", "lambada", "".join(json.dumps({"text": text}) + "\n" for text in [*texts, words(3, 9)]))
    add("wiki", "wikitext", f" \n = ban = \n \n {' '.join(WORDS)} . \n {words(40, 40)} @-@ kon \n")

    topics = [draw.sample(WORDS, 3) for _ in range(83)]
    passages = [
        {
            "title": topic[0],
            "text": " ".join(" ".join(draw.choices(topic, k=4)).capitalize() + "." for _ in range(n % 5 + 2)),
        }
        for n, topic in enumerate(topics)
    ]
    rows = (f"{1000 - n}\t{each['text']}\t{each['title']}\n" for n, each in enumerate(passages))
    add("passages", "dpr-passages", "id\ttext\ttitle\n" + "".join(rows))
    items = [
        {
            "question": " ".join(topic) + "?",
            "answers": [" ".join(passage["text"].split()[1:4])],
            "positive_ctxs": [passage],
        }
        | {key: draw.sample(passages, 3) for key in ("negative_ctxs", "hard_negative_ctxs")}
        for topic, passage in zip(topics, passages, strict=True)
    ]
    add("nq", "dpr-train", json.dumps(items[:53]))
    add("nq-dev", "dpr-train", json.dumps(items[53:66]))
    add(
        "questions",
        "dpr-questions",
        "".join(f"{item['question']}\t{item['answers']}\n" for item in items[66:]),
    )
    return project
