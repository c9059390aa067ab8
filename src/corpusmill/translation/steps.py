"""The chain from parallel corpora to scored models. A stage is added when a later one asks for it."""

import filecmp
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.corpora.steps import records_of
from corpusmill.translation.data.steps import mono_step, pairs_step
from corpusmill.translation.data.text_steps import (
    Models,
    alignment_steps,
    shortlist_step,
    translation_steps,
    vocab_steps,
)
from corpusmill.translation.model.existing import find_model
from corpusmill.translation.model.marian import PROGRAMS, check_build
from corpusmill.translation.model.steps import (
    Inputs,
    given_step,
    predict_step,
    runtime,
    train_step,
    trial_steps,
)
from corpusmill.translation.roles import Role, Student
from corpusmill.translation.settings import Languages, Translation


def steps(home: str, model: Translation, around: Surroundings) -> Iterable[Step]:
    return Chain(home, model).steps.values()


class Chain:
    def __init__(self, home: str, model: Translation) -> None:
        self._home, self._model, self._key = home, model, home.replace("/", ".", 1)
        self.steps: dict[str, Step] = {}
        self.models: dict[str, Models] = {}
        """By their names in scores.tsv."""
        for key, role in (("", model), (".backward", model.backward), (".student", model.student)):
            if role:
                check_build(role.marian_dir, list(PROGRAMS), f"{self._key}{key}.marian_dir")
        if model.backward and model.backward.model:
            _ = self._backward  # One that the user brings is scored, even if no stage needs it.
        teachers = self._teachers()
        if model.student:
            self._student(model.student, teachers)
        self._scores()

    def _add(self, *steps: Step) -> str:
        """Returns the first output of the last step."""
        self.steps |= {step.name: step for step in steps}
        return steps[-1].output if steps else ""

    @cached_property
    def _original(self) -> str:
        return self._add(pairs_step(self._home, self._model))

    @cached_property
    def _vocabs(self) -> list[str]:
        for file in self._model.vocab_files:
            if not Path(file).is_file():
                raise UserError(f"{self._key}.vocab_files: {file} does not exist. Correct the path.")
        paths = [self._add(step) for step in vocab_steps(self._home, self._model, self._original)]
        return [paths[0], paths[-1]]

    def _held_out(self, corpus: str) -> str:
        settings, inputs = self._model.part(Languages), {"records": records_of([corpus])}
        step = new_step("write_evaluation_pairs", self._home, corpus=corpus, settings=settings, inputs=inputs)
        return self._add(step)

    def _train(
        self, name: str, role: Role, lesson: dict[str, Any], texts: Mapping[str, str], **more: Any
    ) -> str:
        """`texts` has the pairs of each origin. `more` are further inputs."""
        model, home = self._model, f"{self._home}/{name}"
        assert model.dev is not None
        lesson = {"languages": [model.src, model.trg]} | lesson
        if role.modifiers.get("Tags") or lesson.get("guided_alignment"):
            lesson["aligned"] = True
            texts = {key: self._add(*alignment_steps(self._home, model, key, texts[key])) for key in texts}
        # To its curriculum, the student's one text is the original.
        inputs: Inputs = {key.replace("distilled", "original"): [pairs] for key, pairs in texts.items()}
        inputs = {**inputs, "dev": [self._held_out(model.dev)], **more}
        exported = model.ctranslate2 and name.startswith("teacher-")
        self._add(*trial_steps(home, role, lesson, inputs["vocabs"], exported))
        best = self._add(train_step(home, role, lesson, inputs))
        self.models[name] = role, [best]
        return best

    def _adopt(self, name: str, role: Role, files: Inputs, languages: list[str]) -> list[str]:
        home, exported = f"{self._home}/{name}", self._model.ctranslate2 and name.startswith("teacher-")
        given = [self._add(given_step(home, files, languages, exported))]
        self._add(*trial_steps(home, role, {"languages": languages}, given))
        self.models[name] = role, given
        return given

    @cached_property
    def _backward(self) -> Models:
        role, languages = self._model.backward, [self._model.trg, self._model.src]
        assert role is not None
        start = []
        if role.model:
            files = find_model(role.model, languages, f"{self._key}.backward")
            start = self._adopt("backward", role, files, languages)
        if role.is_trained:
            lesson, texts = {"languages": languages, "reverse": True}, {"original": self._original}
            self._train("backward", role, lesson, texts, vocabs=start or self._vocabs[::-1], start=start)
        return self.models["backward"]

    def _given_teachers(self) -> dict[int, list[str]]:
        model, languages = self._model, [self._model.src, self._model.trg]
        found = {
            index: find_model(teacher.model, languages, f"{self._key}.teachers.{index}")
            for index, teacher in enumerate(model.teachers)
            if teacher.model
        }
        for side in zip(*(files["vocabs"] for files in found.values()), strict=True):
            if others := [vocab for vocab in side if not filecmp.cmp(side[0], vocab, shallow=False)]:
                raise UserError(
                    f"{self._key}.teachers: an ensemble needs one vocabulary, but {side[0]} and {others[0]} "
                    "differ. Give each of these models an entry of its own."
                )
        return {index: self._adopt(f"teacher-{index}", model, found[index], languages) for index in found}

    def _teachers(self) -> Models:
        model, home, given = self._model, self._home, self._given_teachers()
        texts = {"original": self._original} if model.train else {}
        if model.mono_trg:
            mono = self._add(mono_step(home, model, model.mono_trg, model.trg, "trg"))
            steps = translation_steps(home, model, "backtranslated", [mono], self._backward)
            texts["backtranslated"] = self._add(*steps)
        lesson = {"curriculum": model.teacher_mode} if model.mono_trg else {}

        folders: list[str] = []
        for index, teacher in enumerate(model.teachers):
            name = f"teacher-{index}"
            if teacher.finetune:  # Fine-tuning can do harm, so where it started is scored too.
                self.models[f"{name}-given"] = self.models[name]
            if teacher.is_trained:
                role = model.model_copy(update={"seed": model.seed + index})
                vocabs = next(iter(given.values())) if given else self._vocabs
                self._train(name, role, lesson, texts, vocabs=vocabs, start=given.get(index, []))
            folders += self.models[name][1]
        if len(folders) > 1:
            self.models["teacher-ensemble"] = model, folders
        for index, folder in enumerate(folders if model.ctranslate2 else ()):
            self._export(f"teacher-{index}-ctranslate2", "ctranslate2", model, {"model": [folder]})
        return model, folders

    def _student(self, student: Student, teachers: Models) -> None:
        model, home = self._model, self._home
        text = [self._original]
        if model.mono_src:
            text.append(self._add(mono_step(home, model, model.mono_src, model.src, "src")))
        judge = self._backward if model.drop_worst else None
        texts = {"distilled": self._add(*translation_steps(home, model, "distilled", text, teachers, judge))}
        lesson = {"guided_alignment": student.guided_alignment}
        best = self._train("student", student, lesson, texts, vocabs=self._vocabs)
        if student.quantization:
            role, lesson = student.quantized(), lesson | {"quantize": True}
            best = self._train("student-finetuned", role, lesson, texts, vocabs=self._vocabs, start=[best])
            shortlist = self._add(shortlist_step(home, model, texts["distilled"], self._vocabs))
            on_cpu = student.model_copy(update={"device": "cpu"})  # intgemm has no GPU kernels.
            self._export("student-int8", "int8", on_cpu, {"model": [best], "shortlist": [shortlist]})

    def _export(self, name: str, form: str, role: Role, inputs: Inputs) -> None:
        settings = runtime(role) | {"device": "cpu"}
        step = new_step("export_marian_model", f"{self._home}/{name}", form, settings=settings, inputs=inputs)
        self.models[name] = role, [self._add(step)]

    def _scores(self) -> None:
        model, home = self._model, self._home
        scored = dict(sorted(self.models.items(), key=lambda item: item[0] != "backward"))
        rows = [(split, name, *models) for split in model.splits for name, models in scored.items()]
        predictions = [
            self._add(predict_step(f"{home}/{name}", role, folders, corpus, self._held_out(corpus)))
            for (corpus, _), name, role, folders in rows
        ]
        systems = [
            {
                "model": name,
                "trg": model.src if name == "backward" else model.trg,
                "beam_size": role.beam_size,
                "baseline": name == [*scored][-1],
            }
            for _, name, role, _ in rows
        ]
        settings = {"splits": [list(split) for split, *_ in rows], "systems": systems}
        self._add(
            new_step("score_translations", home, settings=settings, inputs={"predictions": predictions})
        )
