"""wav2vec2 and Whisper from the hub: as published beside Jasper, fine-tuned, and on long audio."""

import json
from itertools import cycle

import numpy as np
import pytest
import soundfile

from tests.acceptance.kitchen import cook_recipe, summary
from tests.project import Project

pytestmark = pytest.mark.acceptance


def test_an4_baselines(real_data, tmp_path):
    project = cook_recipe("an4-baselines", real_data, tmp_path)
    jasper, with_lm, wav2vec2, whisper = summary(project, "baselines", "wer").values()
    assert float(wav2vec2["mean"]) == pytest.approx(13.2, abs=0.3)
    assert float(whisper["mean"]) == pytest.approx(71.8, abs=1.5)
    assert float(with_lm["mean"]) <= min(25, float(jasper["mean"]))
    # Only scores with the same normalisation and examples have a difference.
    assert all(row["p"] for row in (with_lm, wav2vec2, whisper))
    project.command("audit", "verify")


@pytest.mark.parametrize("model", ["facebook/wav2vec2-base-960h", "openai/whisper-tiny"])
def test_a_published_model_is_fine_tuned_and_still_transcribes(frameworks, real_data, tmp_path, model):
    project = Project(tmp_path)
    (tmp_path / "audio").symlink_to(real_data / "an4/audio")
    for split, count in (("train", 2), ("dev", 3)):
        project.write(
            f"{split}.jsonl", "\n".join((real_data / f"an4/{split}.jsonl").read_text().splitlines()[:count])
        )
        project.config["corpora"][split] = {"format": "nemo", "path": f"{split}.jsonl"}
    project.config["speech"] = {
        "m": {"model": model, "train": "train", "dev": "dev", "steps": 2, "threads": 1}
    }
    project.build("speech/m/score")
    (leg,) = project.receipt("speech/m/train")["legs"]
    cer = next(score for score in project.scores("speech/m/scores.tsv") if score.metric == "cer")
    print(f"\n{model}: {leg['metrics']}")
    assert 0 < leg["loss"] < 10
    assert cer.value == pytest.approx(leg["metrics"]["cer"], abs=1e-3)
    assert cer.value < 90


def test_whisper_hears_all_of_a_recording_that_outlasts_its_window(frameworks, real_data, tmp_path):
    listings = sorted(real_data.glob("LibriSpeech/test-clean/*/*/*.trans.txt"))
    lines = [(file, *line.split(" ", 1)) for file in listings for line in file.read_text().splitlines()]
    sounds, texts = [], []
    for file, name, text in cycle(lines):
        if sum(map(len, sounds)) > 40 * 16000:
            break
        sounds.append(soundfile.read(file.with_name(f"{name}.flac"))[0])
        texts.append(text)
    project = Project(tmp_path)
    soundfile.write(tmp_path / "long.wav", np.concatenate(sounds), 16000)
    project.write("long.jsonl", json.dumps({"audio_filepath": "long.wav", "text": " ".join(texts)}))
    project.config["corpora"]["long"] = {"format": "nemo", "path": "long.jsonl"}
    project.config["speech"] = {"m": {"model": "openai/whisper-tiny", "test": "long", "threads": 1}}
    project.build("speech/m/score")
    (row,), (wer, _) = project.rows("speech/m/predictions/long.jsonl"), project.scores("speech/m/scores.tsv")
    print(f"\n{row['duration']} s: WER {wer.value}")
    assert wer.value < 20  # Cutting it at 30 seconds would lose over a quarter.
