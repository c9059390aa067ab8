"""`audiofolder`: recordings with a table or with subtitles."""

import pytest

from corpusmill.core.errors import UserError
from tests.corpora.reading import built, tone

SRT = """1
00:00:00,500 --> 00:00:01,250
<i>Good</i> morning,
{\\an8}a < b <unk>

2
00:00:02,000 --> 00:00:03,000 X1:10
1984
3
00:00:03.1 --> 00:00:04,000

last words
"""
VTT = """WEBVTT - a talk
Kind: captions

NOTE checked twice

STYLE
::cue { color: red }

opening
00:00.500 --> 00:01.250 align:start
<v.loud Ann Lee><c.red>Good</c> <00:00.900>morning,
a &lt; b &lt;unk&gt;

00:00:02.000 --> 00:00:03.000
1984

00:03.100 --> 00:04.000
last words
"""
CUES = [(0.5, 0.75, "Good morning, a < b <unk>"), (2, 1, "1984"), (3.1, 0.9, "last words")]
FOLDER = {"format": "audiofolder", "path": "talks"}


@pytest.mark.parametrize(
    ("name", "text"), [("a.srt", SRT), ("a.en-US.vtt", VTT), ("a.wav.SRT", SRT.replace("\n", "\r\n"))]
)
def test_each_cue_is_an_utterance_of_the_recording_beside_it(project, name, text):
    project.write("talks/may/a.wav", tone(1, 5))
    project.write(f"talks/may/{name}", text)
    read = built(project, **FOLDER)
    assert [(each["offset"], each["duration"], each["text"]) for each in read.data] == CUES
    assert {each["audio_filepath"] for each in read.data} == {"talks/may/a.wav"}
    assert read.data[0].get("speaker") == ("Ann Lee" if text is VTT else None)
    assert (read.ledger["read"], read.ledger["repaired"]) == (3, {"markup": 1})
    project.write("talks/may/a.wav", tone(2, 5))
    assert built(project).data[0]["samples_digest"] != read.data[0]["samples_digest"]


def test_faulty_cues_and_recordings_without_any_are_accounted_for(project):
    faults = "00:00:02,000 --> 00:00:01,000\nback\n\n0:2 -> 0:3\nno arrow\n\n"
    faults += "00:01:00,000 --> 00:01:01,000\nlate\n\n"
    project.write("talks/a.srt", f"{faults}00:00:00,000 --> 00:00:00,400\n\n{SRT}")
    project.write("talks/a.wav", tone(1, 5))
    project.write("talks/b.srt", SRT[:70])
    project.write("talks/c.wav", tone(2))
    reasons = [reason for _, reason in built(project, **FOLDER, max_dropped=1).fates]
    assert reasons == ["invalid_segment", "invalid_segment", "audio_empty", "empty", "audio_missing"]
    assert "talks/c.wav has no .srt or .vtt" in (project.results / "logs/corpora/c.log").read_text()
    project.write("talks/a.vtt", VTT)
    with pytest.raises(UserError, match=r"talks/a\.srt and talks/a\.vtt are for the same audio"):
        built(project)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", "Calls\nFile Name;Transcription;Speaker ID;Accent\nx/1.wav;hello;007;NA\n"),
        ("metadata.jsonl", '{"file_name": "x/1.wav", "text": "hello", "speaker": "007", "accent": "NA"}'),
    ],
)
def test_a_tables_usual_headings_are_known_and_its_other_columns_are_carried(project, name, text):
    project.write("talks/train/x/1.wav", tone(1))
    project.write(f"talks/train/{name}", text)
    (read,) = built(project, **FOLDER).data
    assert (
        read.items()
        >= {
            "audio_filepath": "talks/train/x/1.wav",
            "text": "hello",
            "speaker": "007",
            "accent": "NA",
        }.items()
    )
    assert built(project, **FOLDER, columns={"text": "accent"}).data[0]["text"] == "NA"


def test_a_folder_without_transcripts_is_refused(project):
    project.write("talks/a.wav", tone(1))
    with pytest.raises(UserError, match=r"corpora\.c\.path: there is no metadata\.csv"):
        built(project, **FOLDER)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.vtt", "00:00.000 --> 00:01.000\n\nNOTE no\n\ncue-2\n00:02.000 --> 00:04.000\nb", [(2, "b")]),
        ("a.vtt", "00:00.000 --> 00:01.000\n\ncue-2\n00:02.000 --> 00:04.000\nb", [(2, "b")]),
        (
            "a.srt",
            "1\n\n00:00,000 --> 00:01,000\n\na\n\nb\n\n2\n00:02,000 --> 00:04,000\nc",
            [(0, "a b"), (2, "c")],
        ),
        (
            "a.vtt",
            "00:00.000 --> 00:01.990\n \nhi<00:00:01.000><c> you</c>\n\n"
            "00:01.990 --> 00:02.000\nhi you\n \n\n"
            "00:02.000 --> 00:04.000\nhi you\nhow<00:00:03.000><c> so</c>\n",
            [(0, "hi you"), (2, "how so")],
        ),
    ],
)
def test_a_cue_has_only_the_words_of_its_own_span(project, name, text, expected):
    project.write("talks/a.wav", tone(1, 5))
    project.write(f"talks/{name}", text)
    assert [(each["offset"], each["text"]) for each in built(project, **FOLDER).data] == expected


def test_rows_that_may_be_segments_are_refused_until_their_columns_are_named(project):
    project.write("talks/a.wav", tone(1, 5))
    project.write(
        "talks/metadata.csv", "file_name;start;stop;text;channel\na.wav;0,5;2;a;web\na.wav;2,125;5;b;tv\n"
    )
    with pytest.raises(UserError, match=r"metadata\.csv:3: .* set `columns: \{offset: start, end"):
        built(project, **FOLDER)
    read = built(project, **FOLDER, columns={"offset": "start", "end": "stop"})
    spans = [(each["offset"], each["duration"], each["carried_channel"]) for each in read.data]
    assert spans == [(0.5, 1.5, "web"), (2.125, 2.875, "tv")]
