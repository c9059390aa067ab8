"""Write the demo's synthetic corpora to demo/data: text from a small grammar, and speech from espeak-ng.

The results are committed, so only changing them needs this program or espeak-ng.
"""

import csv
import gzip
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from random import Random
from typing import TypeVar

import numpy as np
import soundfile
import soxr
import yaml

from corpusmill.core.io.compression import create_zst

T = TypeVar("T")

DATA = Path(__file__).with_name("data")
WORDS = yaml.safe_load(Path(__file__).with_name("words.yaml").read_bytes())
SPLITS = ("train", "dev", "test")
RATE = 8000


@dataclass(frozen=True)
class Event:
    """Each field is an English word from words.yaml."""

    quality: str
    actor: str
    verb: str
    colour: str
    thing: str
    place: str
    time: str | None

    @classmethod
    def draw(cls, random: Random) -> "Event":
        kinds = ("qualities", "actors", "verbs", "colours", "things", "places")
        quality, actor, verb, colour, thing, place = (random.choice(list(WORDS[kind])) for kind in kinds)
        return cls(quality, actor, verb, colour, thing, place, random.choice([None, *WORDS["times"]]))

    def english(self) -> str:
        clause = f"the {self.quality} {self.actor} {self.verb} the {self.colour} {self.thing} {self.place}"
        return _sentence(f"{self.time} {clause}" if self.time else clause)

    def german(self) -> str:
        """With gender, the accusative, and the verb in second place."""
        article, actor = WORDS["actors"][self.actor].split()
        subject = f"{article} {WORDS['qualities'][self.quality]}e {actor}"
        article, thing = WORDS["things"][self.thing].split()
        article, ending = ("den", "en") if article == "der" else (article, "e")
        rest = f"{WORDS['places'][self.place]} {article} {WORDS['colours'][self.colour]}{ending} {thing}"
        verb = WORDS["verbs"][self.verb]
        start = f"{WORDS['times'][self.time]} {verb} {subject}" if self.time else f"{subject} {verb}"
        return _sentence(f"{start} {rest}")


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _splits(draw: Callable[[Random], T], seed: int, *sizes: int) -> Iterator[tuple[str, list[T]]]:
    """No item is in two splits."""
    random = Random(seed)
    items: dict[T, None] = {}
    while len(items) < sum(sizes):
        items[draw(random)] = None
    remaining = iter(items)
    for split, size in zip(SPLITS, sizes, strict=True):
        yield split, [next(remaining) for _ in range(size)]


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def write_pairs() -> None:
    for split, events in _splits(Event.draw, 1, 6000, 200, 200):
        pairs = [(event.english(), event.german()) for event in events]
        if split == "train":  # Faults of the kind that real corpora have, for the ledger to show.
            pairs[10:10] = [pairs[0], ("The side beside this one is empty.", ""), ("Yes.", pairs[1][1])]
            pairs[20] = (pairs[20][0].replace(" ", "\t", 1), pairs[20][1])
        for language, side in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
            with create_zst(DATA / f"pairs.{split}.{language}.zst") as file:
                file.write(_lines(list(side)))


def write_table() -> None:
    """For the recipe own-data: pairs with a score, some numbered, some misaligned, and some banners."""
    random, rows = Random(5), [("English", "German", "Score", "Domain")]
    for number in range(2500):
        event, other, is_misaligned = Event.draw(random), Event.draw(random), number % 20 == 7
        english = f"{number % 9 + 1}. {event.english()}" if number % 10 == 0 else event.english()
        german, score = (other if is_misaligned else event).german(), random.uniform(0, 0.4)
        if number % 50 == 2:
            english, german = "We use cookies, as all sites do.", "Wir verwenden Cookies, wie alle."
        rows.append(
            (english, german, f"{score + 0.6 * (not is_misaligned):.2f}", random.choice(["news", "web"]))
        )
    with (DATA.parents[1] / "recipes/own-data/pairs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def _story(random: Random) -> str:
    """One actor in one place, so that the rest of a document tells what a masked word is."""
    first = Event.draw(random)
    events = [Event.draw(random) for _ in range(random.randint(4, 9))]
    events = [replace(event, quality=first.quality, actor=first.actor, place=first.place) for event in events]
    return "\n".join(event.english() for event in events)


def write_stories() -> None:
    for split, stories in _splits(_story, 2, 800, 60, 60):
        (DATA / f"stories.{split}.txt.gz").write_bytes(gzip.compress(_lines(["\n\n".join(stories)]), mtime=0))


def _inference(random: Random) -> tuple[str, str, str]:
    event = Event.draw(random)
    label = random.choice(["entailment", "contradiction", "neutral"])
    actor, verb, thing = event.actor, event.verb, event.thing
    if label == "entailment":
        claims = [f"the {actor} {verb} the {thing}", f"the {actor} is {event.place}"]
    elif label == "contradiction":
        elsewhere = random.choice([place for place in WORDS["places"] if place != event.place])
        claims = [f"the {actor} never {verb} the {thing}", f"the {actor} is {elsewhere}"]
    else:
        friend = random.choice([other for other in WORDS["actors"] if other != actor])
        claims = [f"the {actor} {verb} the {thing} for the {friend}", f"the {thing} is new"]
    return event.english(), _sentence(random.choice(claims)), label


def write_inferences() -> None:
    for split, examples in _splits(_inference, 3, 4000, 300, 300):
        rows = ["\t".join([str(index), *example]) for index, example in enumerate(examples)]
        table = _lines(["index\tsentence1\tsentence2\tgold_label", *rows])
        (DATA / f"nli.{split}.tsv.gz").write_bytes(gzip.compress(table, mtime=0))


def write_speech() -> None:
    """One recording per voice, with an utterance after each offset. Dev and test have voices of their own."""
    random = Random(4)
    (DATA / "audio").mkdir(exist_ok=True)
    for split in SPLITS:
        rows = []
        for voice in WORDS["voices"][split]:
            clips: list[np.ndarray] = []
            for _ in range(50):
                text = " ".join(random.choices(WORDS["digits"], k=random.randint(1, 2)))
                speed, pitch = random.randint(150, 200), random.randint(30, 70)
                command = [
                    "espeak-ng",
                    "--stdout",
                    "-z",
                    f"-ven-us+{voice}",
                    f"-s{speed}",
                    f"-p{pitch}",
                    text,
                ]
                samples, rate = soundfile.read(BytesIO(subprocess.check_output(command)))
                clip = np.pad(0.8 * soxr.resample(samples, rate, RATE), RATE // 20)
                place = {"offset": sum(map(len, clips)) / RATE, "duration": len(clip) / RATE}
                rows.append(
                    {"audio_filepath": f"audio/{voice}.flac", **place, "text": text, "speaker": voice}
                )
                clips.append(clip)
            soundfile.write(DATA / "audio" / f"{voice}.flac", np.concatenate(clips), RATE, subtype="PCM_S8")
        (DATA / f"digits.{split}.jsonl").write_bytes(_lines([json.dumps(row) for row in rows]))


if __name__ == "__main__":
    DATA.mkdir(exist_ok=True)
    write_pairs()
    write_table()
    write_stories()
    write_inferences()
    write_speech()
