"""Run in the torch environment, in the suite's folder: each task the slow and obvious way.

One example at a time, no padding, every position projected, and nothing of corpusmill's.
"""

import json
from pathlib import Path

import torch
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForMultipleChoice,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

torch.set_grad_enabled(False)
bert, gpt = AutoTokenizer.from_pretrained("bert"), AutoTokenizer.from_pretrained("gpt")
CLS, SEP = [bert.cls_token_id], [bert.sep_token_id]


def lines(name):
    return Path("data", name).read_text().splitlines()


def ids(text):
    return bert.encode(text, add_special_tokens=False)


def pair(first, second, length):
    tokens = (CLS + first + SEP + second)[: length - 1] + SEP
    segments = [*([0] * (len(first) + 2) + [1] * len(second))[: length - 1], 1]
    return {"input_ids": torch.tensor([tokens]), "token_type_ids": torch.tensor([segments])}


def qqp():
    model = AutoModelForSequenceClassification.from_pretrained("results/tasks/qqp/best")
    rows = [line.split("\t") for line in lines("qqp-a")[1:]]
    return [model(**pair(ids(row[1]), ids(row[2]), 12)).logits.argmax().item() for row in rows]


def race():
    model = AutoModelForMultipleChoice.from_pretrained("results/tasks/race/best")

    def score(exam, option):
        (question,) = exam["questions"]
        statement = question.replace("_", option) if "_" in question else f"{question} {option}"
        inputs = pair(ids(statement)[:128], ids(exam["article"]), 140)
        return model(**{key: value[None] for key, value in inputs.items()}).logits.item()

    scores = [
        [score(exam, option) for option in exam["options"][0]] for exam in map(json.loads, lines("race-dev"))
    ]
    return ["ABCD"[row.index(max(row))] for row in scores]


def losses(model, tokens):
    logits = model(torch.tensor([tokens[:-1]])).logits[0]
    each = torch.nn.functional.cross_entropy(logits, torch.tensor(tokens[1:]), reduction="none")
    return each.tolist(), logits.argmax(-1).tolist()


def lambada(model):
    for row in map(json.loads, lines("lambada")):
        context, word = row["text"].rsplit(" ", 1)
        target = gpt.encode(" " + word)
        each, guesses = losses(model, (gpt.encode(context) + target)[-49:])
        yield [guesses[-len(target) :] == target, sum(each[-len(target) :])]


def wikitext(model):
    text = json.loads(Path("results/tasks/ppl/data/eval/wiki.jsonl").read_text())["text"]
    tokens, found = gpt.encode(text), []
    for start in range(0, len(tokens) - 1, 7):
        found += losses(model, tokens[start : start + 49])[0][41 if start else 0 :]
    return found


def vector(model, tokens):
    mean = model(torch.tensor([(CLS + tokens)[:23] + SEP])).last_hidden_state[0].mean(0)
    return mean / mean.norm()


def retrieval():
    passages = AutoModel.from_pretrained("results/tasks/dpr/best")
    questions = AutoModel.from_pretrained("results/tasks/dpr/best/question_encoder")

    def embed(passage):
        return vector(passages, ids(passage["title"]) + SEP + ids(passage["text"]))

    rows = [
        dict(zip(("id", "text", "title"), line.split("\t"), strict=True)) for line in lines("passages")[1:]
    ]
    index = torch.stack(list(map(embed, rows)))
    scores = [index @ vector(questions, ids(line.split("\t")[0])) for line in lines("questions")]
    hits = [[int(rows[place]["id"]) for place in row.argsort(descending=True)[:20]] for row in scores]

    items, ranks = json.loads(lines("nq-dev")[0]), []
    for number, item in enumerate(items):
        pool = [
            passage
            for other in items[number // 4 * 4 :][:4]
            for passage in other["positive_ctxs"] + other["negative_ctxs"] + other["hard_negative_ctxs"][:1]
        ]
        asked = vector(questions, ids(item["question"][:-1]))
        ranks.append(
            sum(bool(asked @ embed(each) > asked @ embed(item["positive_ctxs"][0])) for each in pool)
        )
    return {"hits": hits, "ranks": ranks}


causal = AutoModelForCausalLM.from_pretrained("gpt")
found = {"qqp": qqp(), "race": race(), "lambada": list(lambada(causal)), "wikitext": wikitext(causal)}
print(json.dumps(found | retrieval()))
