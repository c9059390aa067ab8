"""Small real files under the names that the manual's examples give for a reader's own."""

import gzip
import json
import shutil
from html import escape
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import zstandard

from corpusmill.core.io.lines import read_lines
from corpusmill.core.settings import as_list
from corpusmill.corpora.formats import wikitext

TIBETAN = str.maketrans("abcdefghijklmnopqrstuvwxyz ", "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཝཞཟའཡརལ་")
GERMAN_NEWS = "ntrex/newstest2019-ref.deu.txt"


class StandIns:
    """No record is in two of the files."""

    def __init__(self, project, data, pairs_to_split):
        self._project, self._data, self._many = project, data, pairs_to_split
        sides = (read_lines(data / f"multi30k/train.{side}.gz") for side in ("en", "de"))
        self._pairs = ((en, de.replace("\t", " ")) for en, de in zip(*sides, strict=True))
        self._clips = map(json.loads, read_lines(data / "an4/train.jsonl"))
        self._articles = (
            each.data["text"] for each in wikitext.read(data / "wikitext/wiki.valid.tokens", "utf-8")
        )

    def of_config(self, config):
        """Downloads are put in the folder `mirror`."""
        corpora = config["corpora"]
        for name, corpus in corpora.items():
            if "url" in corpus:
                self._download(corpus)
            elif "path" in corpus:
                self._is_german = any(
                    each.get("from") == name and each.get("languages") == ["de"] for each in corpora.values()
                )
                self._corpus(corpus, corpus["path"])
        for entry in config.get("translation", {}).values():
            for name, file in entry.get("outputs", {}).items():
                shutil.copy(
                    self._project.folder / _by_side(corpora[name]["path"])["de"][0],
                    self._project.folder / file,
                )
        self._write("labels.json", json.dumps([*" 'abcdefghijklmnopqrstuvwxyz"]))
        self._write("new.txt", "A dog runs.\nTwo men talk.\n")
        shutil.copy(self._data / "bert/vocab.txt", self._project.folder)
        shutil.copy(next(self._data.glob("common_voice/clips/*.mp3")), self._project.folder / "call.mp3")
        shutil.copy(
            self._data / next(self._clips)["audio_filepath"].replace("audio", "an4/audio"),
            self._project.folder / "memo.flac",
        )

    def _write(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        packed = {".gz": gzip.compress, ".zst": zstandard.compress}.get(Path(name).suffix, bytes)
        return self._project.write(name.replace("*", "one"), packed(content))

    def _download(self, corpus):
        places = {
            side: [f"mirror/{urlsplit(url).netloc}{urlsplit(url).path}" for url in urls]
            for side, urls in _by_side(corpus["url"]).items()
        }
        if len(places) > 1 or corpus["format"] == "tsv":
            self._corpus(corpus, places if len(places) > 1 else next(iter(places.values())))
            return
        for archive in next(iter(places.values())):
            inside = f"unpacked/{Path(archive).name}"
            self._corpus(
                corpus,
                {side: f"{inside}/{path}" for side, path in corpus["path"].items()}
                if "path" in corpus
                else inside,
            )
            kind = "zip" if archive.endswith(".zip") else "gztar"
            shutil.move(
                shutil.make_archive(str(self._project.folder / inside), kind, self._project.folder / inside),
                self._project.write(archive, ""),
            )

    def _corpus(self, corpus, path):
        if corpus["format"] == "parallel":
            self._parallel(_by_side(path))
            return
        for file in path if isinstance(path, list) else [path]:
            if isinstance(corpus.get("columns"), dict):
                self._table(file, corpus)
            else:
                getattr(self, f"_{corpus['format']}")(file, corpus)

    def _some_pairs(self, language="de", count=None):
        pairs = islice(self._pairs, count or self._many or 300)
        return [(en, de.lower().translate(TIBETAN) if language.startswith("bo") else de) for en, de in pairs]

    def _parallel(self, sides):
        is_held_out = any(word in file for (file, *_) in sides.values() for word in ("dev", "test"))
        pairs = self._some_pairs([*sides][1], 20 if is_held_out else None)
        for side, (language, files) in enumerate(sides.items()):
            segments = _segments(pair[side] for pair in pairs)
            for file in files:
                if file.endswith(".sgm"):
                    kind = ("srcset", "refset")[side]
                    self._write(
                        file,
                        f'<{kind} setid="t">\n<doc docid="d" sysid="ref">\n{segments}</doc>\n</{kind}>\n',
                    )
                elif file.endswith(".xml"):
                    source = _segments(en for en, _ in pairs)
                    inside = f'<src lang="en"><p>{source}</p></src>'
                    inside += f'<ref lang="{language}" translator="A"><p>{segments}</p></ref>'
                    self._write(file, f'<dataset id="t"><doc id="d" origlang="en">{inside}</doc></dataset>')
                else:
                    head = "<url>http://example.org/talk</url>\n" * (".tags." in file)
                    self._write(file, head + _lines(pair[side] for pair in pairs))

    def _tsv(self, file, corpus):
        self._write(
            file,
            _lines(map("\t".join, self._some_pairs(corpus["languages"][1], 20 if "dev" in file else None))),
        )

    def _tmx(self, file, corpus):
        unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>'
        units = _lines(unit.format(*map(escape, pair)) for pair in self._some_pairs())
        self._write(file, f'<tmx version="1.4"><header/><body>\n{units}</body></tmx>\n')

    def _lines(self, file, corpus):
        text = _lines(pair[not file.endswith(".en")] for pair in self._some_pairs())
        self._write(file, text.encode(corpus.get("encoding", "utf-8"), "replace"))

    def _documents(self):
        if not self._is_german:
            return list(islice(self._articles, 4))
        lines = list(read_lines(self._data / GERMAN_NEWS))
        return ["\n".join(lines[start : start + 10]) for start in range(0, 100, 10)]

    def _text(self, file, corpus):
        if Path(file).suffix:
            self._write(file, "\n\n".join(self._documents()))
        else:  # WikiExtractor's folder.
            article = '<doc id="{0}" url="u" title="T">\nT\n\n{1}\n</doc>'
            self._write(
                f"{file}/AA/wiki_00", _lines(article.format(*each) for each in enumerate(self._documents()))
            )

    def _jsonl(self, file, corpus):
        self._write(file, _lines(json.dumps({"text": text}) for text in self._documents()))

    def _head(self, file, source, lines):
        self._write(file, _lines(islice(read_lines(self._data / source), lines)))

    def _wikitext(self, file, corpus):
        self._head(file, "wikitext/wiki.test.tokens", 8)

    def _lambada(self, file, corpus):
        self._head(file, "lambada/lambada_test.jsonl", 8)

    def _mnli(self, file, corpus):
        self._head(file, "mnli/dev.tsv" if "dev" in file else "mnli/train.tsv", 13)

    def _some_clips(self, file):
        clips = islice(self._clips, 4 if "dev" in file or "test" in file else 24)
        return [
            (self._data / "an4" / clip["audio_filepath"], clip["text"], clip["speaker"]) for clip in clips
        ]

    def _nemo(self, file, corpus):
        self._write(
            file,
            _lines(
                json.dumps({"audio_filepath": str(audio), "text": text})
                for audio, text, _ in self._some_clips(file)
            ),
        )

    def _kaldi(self, folder, corpus):
        clips = self._some_clips(folder)
        self._write(f"{folder}/wav.scp", _lines(f"{audio.stem} {audio}" for audio, *_ in clips))
        self._write(f"{folder}/text", _lines(f"{audio.stem} {text}" for audio, text, _ in clips))

    def _librispeech(self, folder, corpus):
        shutil.copytree(self._data / "LibriSpeech/test-clean", self._project.folder / folder)

    def _commonvoice(self, file, corpus):
        self._head(file, "common_voice/validated.tsv", 5)
        shutil.copytree(self._data / "common_voice/clips", (self._project.folder / file).with_name("clips"))

    def _table(self, file, corpus):
        frame = pd.DataFrame(self._columns(file, corpus["columns"], bool(corpus.get("languages"))))
        if corpus["format"] == "parquet":
            self._write(f"{file}/part-0.parquet", frame.to_parquet())
        elif corpus["format"] == "xlsx":
            frame.to_excel(self._project.folder / file, index=False)
        elif corpus["format"] == "jsonl":
            self._write(file, frame.to_json(orient="records", lines=True))
        else:
            self._write(file, frame.to_csv(index=False))

    def _columns(self, file, headings, are_sentences):
        if "audio_filepath" in headings:
            audio, texts, speakers = zip(*self._some_clips(file), strict=True)
            values = {"audio_filepath": [{"bytes": each.read_bytes(), "path": each.name} for each in audio]}
            values |= {"text": texts, "speaker": speakers}
        elif "text" in headings and not are_sentences:
            values = {"text": self._documents()}
        else:
            en, de = zip(*self._some_pairs(count=60 if "label" in headings else None), strict=True)
            labels = ["man" if "man" in text else "other" for text in en]
            values = {"en": en, "de": de, "text": de, "text_a": en, "text_b": de, "label": labels}
            values["score"] = [row % 10 / 4 for row in range(len(en))]
        if headings.get("en", "").startswith("translation."):
            return {"translation": [{"en": en, "de": de} for en, de in zip(en, de, strict=True)]}
        return {heading: values[key] for key, heading in headings.items()}


def _by_side(given):
    sides = given if isinstance(given, dict) else {"": given}
    return {side: as_list(each) for side, each in sides.items()}


def _lines(texts):
    return "".join(f"{text}\n" for text in texts)


def _segments(texts):
    return _lines(f'<seg id="{number}">{escape(text)}</seg>' for number, text in enumerate(texts, 1))
