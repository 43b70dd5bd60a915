from fractions import Fraction

import av
import pytest

from support.videos import shots, write_video
from vidspan import VidspanWarning
from vidspan.core.features import Line
from vidspan.media.subtitles import subtitles_of
from vidspan.training.data.speech import speech_examples

SRT = "1\n00:00:01,000 --> 00:00:02,500\n{}\n\n2\n00:00:04,000 --> 00:00:05,000\n{}\n"
LINES = [(1, 2.5, "A red van arrives."), (4, 5, "It leaves again.")]
FORMATS = {
    "film.srt": SRT.format("<i>A red van</i>\narrives.", "{\\an8}It leaves again."),
    "film.en.vtt": "WEBVTT\n\nNOTE a remark\n\n00:01.000 --> 00:02.500 align:start\n"
    "<v Guide>A red van arrives.\n\nsecond\n00:04.000 --> 00:05.000\n"
    "It<00:00:04.300><c> leaves</c> again.\n",
    "film.mp4.ASS": "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    "Dialogue: 0,0:00:04.00,0:00:05.00,Default,,0,0,0,,{\\b1}It leaves again.\n"
    "Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,unseen\n"
    "Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,A red van\\Narrives.\n",
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_sidecar(film, write, name, line_end):
    write(FORMATS[name].replace("\n", line_end), name)
    assert subtitles_of(film) == LINES


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "Grüße aus 東京"),
        ("utf-16", "Grüße aus 東京"),
        ("cp1252", "Le garçon est déjà là, près de la fenêtre."),
        ("cp1252", "Er möchte über die Straße gehen."),
        ("cp1250", "Chłopiec już jest tutaj, stoi przy oknie i czeka na swoją matkę."),
        ("cp1251", "Большой пёс бежит вдоль пляжа, дети играют в мяч."),
        ("shift_jis", "犬が海辺を走っていて、子供たちはボールで遊んでいます。"),
        ("gbk", "一只狗在海边奔跑。孩子们正在沙滩上玩球。我们都很高兴。"),
    ],
)
def test_common_text_encodings(film, write, encoding, text):
    write(SRT.format(text, text).encode(encoding), "film.srt")
    assert subtitles_of(film)[0].text == text


def test_english_is_preferred_and_another_videos_file_is_not_taken(film, write):
    for tag in ("de", "en.forced", "part2", "en"):
        write(SRT.format(tag, ""), f"film.{tag}.srt")
    assert subtitles_of(film)[0].text == "en"
    for tag in ("de", "en.forced", "en"):
        film.with_suffix(f".{tag}.srt").unlink()
    assert subtitles_of(film) == []


@pytest.mark.parametrize("content", [b"", b"\x00\x01\xff" * 99, b"just words"])
def test_a_bad_sidecar_is_named_and_the_next_is_used(film, write, content):
    write(content, "film.srt")
    write(FORMATS["film.srt"], "film.fr.srt")
    with pytest.warns(VidspanWarning, match="film.srt"):
        assert subtitles_of(film) == LINES


def test_rolling_captions_are_read_once(film, write):
    cues = [
        "00:01.000 --> 00:02.000\none two",
        "00:02.000 --> 00:03.000\none two\nthree &amp; four",
    ]
    write("WEBVTT\n\n" + "\n\n".join(cues), "film.vtt")
    assert subtitles_of(film) == [(1, 2, "one two"), (2, 3, "three & four")]


def test_an_embedded_track(tmp_path, write):
    with av.open(str(write(FORMATS["film.srt"], "other.srt"))) as source:

        def track(output):
            stream = output.add_stream_from_template(source.streams.subtitles[0])
            stream.time_base = Fraction(1, 1000)
            packets = [packet for packet in source.demux() if packet.size]
            for packet in packets:
                packet.stream = stream
            return packets

        path = write_video(tmp_path / "film.mkv", shots(("red", 6)), before=track)
    assert subtitles_of(path) == LINES


def test_lines_become_whole_sentences_with_every_time_that_they_are_said():
    lines = [
        (0, 2, "[music] ♪"),
        (2, 4, "- A red van comes"),
        (4.2, 6, "round the corner."),
        (6, 7, "Oh no!"),
        (8, 9, "赤い車が来ます"),
        (20, 31, "A red van comes round the corner. (laughs)"),
        (40, 41, "This is after the end."),
    ]
    examples = speech_examples("v", [Line(*line) for line in lines], 30)
    assert {example.query: example.windows.tolist() for example in examples} == {
        "A red van comes round the corner.": [[2, 6], [20, 30]],
        "赤い車が来ます": [[8, 9]],
    }
