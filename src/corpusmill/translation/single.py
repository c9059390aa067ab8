"""One model from prepared files, with no config: its settings, its steps, and the files that it leaves."""

import filecmp
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import commit, files_under, read_json_lines
from corpusmill.core.models import read_presets
from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.steps.step import Results, Step
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.translation.data.text_steps import given_vocab_step
from corpusmill.translation.evaluate.decoding import read_plain, write_plain
from corpusmill.translation.model.folders import CURRICULUM, LOG, vocab_names, weights_name
from corpusmill.translation.model.steps import given_step, predict_step, train_step, trial_steps
from corpusmill.translation.presets import fill
from corpusmill.translation.roles import Role, Student
from corpusmill.translation.settings import Translation

WORK = "corpusmill"
REPORTS = (CURRICULUM, "train.log", "valid.log", "devset.out")


def preset_role(preset: str, languages: Sequence[str], kind: str, size: str, finetune: bool) -> Role:
    """`kind` is teacher, backward or student. A student is fine-tuned for 8 bits."""
    given = {"src": languages[0], "trg": languages[1], "seed": 1, "student": size}
    entry = fill(read_presets(Translation.presets)[preset], given)
    if kind == "student":
        student = Student.model_validate(entry[kind])
        return student.quantized() if finetune else student
    section = entry.get(kind, entry)
    return Role.model_validate({key: section[key] for key in section.keys() & Role.model_fields.keys()})


@dataclass(frozen=True)
class Single:
    role: Role
    languages: Sequence[str]
    datasets: dict[str, dict[str, list[str]]]
    """For original, dev and perhaps backtranslated: the files of each column."""
    vocabs: Sequence[str]
    teacher_mode: str
    finetune: bool
    start: str | None
    artifacts: Path

    @property
    def results(self) -> Results:
        return Results(self.artifacts / WORK)

    @property
    def home(self) -> str:
        return "finetuned" if self.finetune else "trained"

    def steps(self) -> Iterator[Step]:
        home, role = self.home, self.role
        inputs = {}
        for name, columns in self.datasets.items():
            pairs = f"{home}/data/{name}/pairs.tsv{'' if name == 'dev' else '.zst'}"
            outputs = {"pairs": pairs, **ledger_outputs(f"{home}/data/{name}")}
            inputs[name] = [pairs]
            yield Step(f"{home}/{name}", "translation/prepared.py", 1, outputs, raw=columns)
        vocabs = [given_vocab_step(home, *each) for each in zip(("src", "trg"), self.vocabs, strict=True)]
        inputs["vocabs"] = [step.outputs["vocab"] for step in vocabs]
        yield from vocabs
        if self.start:
            given = given_step(home, {"weights": [self.start], "vocabs": self.vocabs}, self.languages)
            inputs["start"] = [given.outputs["model"]]
            yield given
        yield from trial_steps(home, role, self._lesson(), inputs["vocabs"])
        yield train_step(home, role, self._lesson(), inputs)
        yield predict_step(home, role, [f"{home}/best"], "dev", inputs["dev"][0])

    def _lesson(self) -> dict[str, Any]:
        aligned = "alignment" in self.datasets["original"]
        lesson: dict[str, Any] = {"languages": list(self.languages), "aligned": aligned}
        if "backtranslated" in self.datasets:
            lesson["curriculum"] = self.teacher_mode
        if isinstance(self.role, Student):
            lesson |= {"guided_alignment": self.role.guided_alignment * aligned, "quantize": self.finetune}
        return lesson

    def refuse_to_overwrite_inputs(self) -> None:
        weights, vocabs = weights_name(self.role.best_model_metric), list(map(Path, self.vocabs))
        written: dict[str, Path | None] = dict.fromkeys((weights, f"{weights}.decoder.yml", *REPORTS))
        written |= zip(vocab_names(vocabs, self.languages), vocabs, strict=True)
        inputs = {
            Path(file).resolve() for step in self.steps() for files in step.raw.values() for file in files
        }
        for name, source in written.items():
            path = self.artifacts / name
            if path.resolve() in inputs and not (source and filecmp.cmp(source, path, shallow=False)):
                raise UserError(
                    f"{path} is an input, and would be replaced. Give --artifacts another folder."
                )

    def publish(self) -> None:
        home, results = self.results.root / self.home, self.results
        for file in files_under(home / "best"):
            self._place(file, file.name)
        made = home / "reports"
        made.mkdir(exist_ok=True)
        rows = read_json_lines(home / "predictions/dev.jsonl")
        translations = [row["hypothesis"] for row in rows]
        for drop in read_json_lines(home / "data/dev/dropped.jsonl"):  # Each stays beside its reference.
            translations.insert(int(drop["source"].rpartition(":")[2]) - 1, "")
        write_plain(made / "devset.out", translations)
        receipt = read_receipt(results.receipt(f"{self.home}/train"))
        assert receipt is not None
        notes = results.checkpoints(f"{self.home}/train") / receipt["key"]
        if (notes / LOG).exists():  # The user may have deleted the checkpoints since.
            self._place(notes / CURRICULUM, CURRICULUM)
            self._place(notes / LOG, "train.log")
            write_plain(
                made / "valid.log", (line for line in read_plain(notes / LOG) if "[valid] Ep." in line)
            )
        for file in files_under(made):
            commit(file, self.artifacts / file.name)

    def _place(self, source: Path, name: str) -> None:
        destination, copy = self.artifacts / name, self.results.root / "copy"
        if not (destination.is_file() and filecmp.cmp(source, destination, shallow=False)):
            shutil.copyfile(source, copy)
            commit(copy, destination)
