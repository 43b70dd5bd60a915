from fractions import Fraction

import av
import pytest

from support.videos import restless, shots, write_video
from vidspan import VidspanWarning
from vidspan.core.features import Line
from vidspan.media.subtitles.reader import subtitles_of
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


def read(video):
    notes = []
    return subtitles_of(video, report=notes.append), " ".join(notes)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "Grüße aus 東京"),
        ("utf-16", "Grüße aus 東京"),
        ("cp1252", "Le garçon est déjà là, près de la fenêtre."),
        ("cp1252", "The man\u2019s dog"),
        ("cp1250", "Żółty samochód stoi przed domem."),
        ("cp1250", "Az első erdő gyönyörű."),
        ("iso8859-2", "Dzień dobry, proszę usiąść."),
        ("cp1254", "\u015eu a\u011fac\u0131n alt\u0131nda bekliyor."),
        ("cp1251", "Большой пёс бежит вдоль пляжа, дети играют в мяч."),
        ("shift_jis", "犬が海辺を走っていて、子供たちはボールで遊んでいます。"),
        ("gbk", "一只狗在海边奔跑。孩子们正在沙滩上玩球。我们都很高兴。"),
    ],
)
def test_common_text_encodings_and_a_guess_is_reported(film, write, encoding, text):
    write(SRT.format(text, text).encode(encoding), "film.srt")
    lines, notes = read(film)
    assert (lines[0].text, "line 3 is not UTF-8" in notes) == (text, "utf" not in encoding)


def test_one_bad_byte_in_utf8_is_located(film, write):
    write(SRT.format("Доброе утро.", "").encode() + b"Andr\xe9\n", "film.srt")
    assert "film.srt: line 8 is not UTF-8" in read(film)[1]


@pytest.mark.parametrize(
    ("times", "span"),
    [
        ("0:0:4.50 --> 0:0:8.120", (4.05, 8.12)),
        ("00:00:4.500 --> 00:00:8.120", (4.5, 8.12)),
        ("00:00:04,5 --> 00:00:08,12", (4.5, 8.12)),
        ("00:00:02 --> 00:00:04", (2, 4)),
        ("00:02,000 --> 00:04,000", (2, 4)),
        ("00:00:02,000-->00:00:04,000  X1:10 X2:20 Y1:5 Y2:9 ", (2, 4)),
        ("00:00:02:05 --> 00:00:04:250", (2.5, 4.25)),
        ("0:00:02.000,0:00:04.000", (2, 4)),
        ("00:00:02,000 --> 00:00:02,000", (2, 4)),
    ],
)
def test_times_as_tools_write_them(film, write, times, span):
    write(f"1\n{times}\nOne<br>two<br/>3 < 4, a --> b\n", "film.srt")
    assert subtitles_of(film) == [(*span, "One two 3 < 4, a --> b")]


def test_a_faulty_cue_is_named_and_the_rest_is_read(film, write):
    write(SRT.format("one", "two").replace("00:00:02,500", "00:00:0x"), "film.srt")
    lines, notes = read(film)
    assert (lines, "film.srt, line 2" in notes, "0x" in notes) == ([(4, 5, "two")], True, True)


@pytest.mark.parametrize("hour", ["00", "01"])
def test_cues_may_count_from_the_videos_timecode(tmp_path, write, hour):
    def stamp(stream):
        stream.metadata["timecode"] = "01:00:00:00"

    video = write_video(tmp_path / "a.mov", shots(("red", 6), rate=25), rate=25, prepare=stamp)
    write(FORMATS["film.srt"].replace("00:00:0", f"{hour}:00:0"), "a.srt")
    assert subtitles_of(video) == LINES


def test_cues_after_the_end_are_refused_with_that_cause(film, write):
    write(FORMATS["film.srt"].replace("00:00:0", "01:00:0"), "film.srt")
    lines, notes = read(film)
    assert (lines, "start at 1:00:01.00, after the video's end" in notes) == ([], True)


@pytest.mark.parametrize(
    ("text", "is_speech"),
    [
        ("FrameCnt: 1, DiffTime: 40ms\n[iso: 100] [shutter: 1/500.0] [latitude: 10.5]", False),
        ("F/2.8, SS 30, ISO 260, GPS (1.75, 48.07, 17)", False),
        ("In 1999, 3 of the 12 teams had 40 people or more in them.", True),
    ],
)
def test_a_cameras_data_is_not_speech(film, write, text, is_speech):
    write(SRT.format(text, text), "film.SRT")
    lines, notes = read(film)
    assert (bool(lines), "camera's data" in notes) == (is_speech, not is_speech)


@pytest.mark.parametrize(
    ("video", "sidecar"),
    [
        ("a.mp4", "a.German.srt"),
        ("a.mp4", "a.English - SDH.srt"),
        ("a.mp4", "a.normal.eng.srt"),
        ("a.mp4", "a.es-419.srt"),
        ("a.mp4", "a.2.eng.srt"),
        ("a.mp4", "a-en-US.vtt"),
        ("a.mp4", "a (English).srt"),
        ("A.MP4", "a.srt"),
        ("cafe\u0301.mp4", "caf\xe9.srt"),
        ("GMT1_Recording_1920x1080.mp4", "GMT1_Recording.transcript.vtt"),
    ],
)
def test_sidecar_names(film, write, video, sidecar):
    write(FORMATS["film.srt"], sidecar)
    assert subtitles_of(film.rename(film.with_name(video))) == LINES


def test_another_videos_subtitles_are_not_taken(film, write):
    write(FORMATS["film.srt"], "film.two.srt")
    assert subtitles_of(write(film.read_bytes(), "film.two.mp4")) == LINES
    assert subtitles_of(film) == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [("film.part2.en.srt", "another video"), ("film_bob.srt", "rename"), ("film.scc", "kind")],
)
def test_a_file_that_is_passed_over_is_named(film, write, name, cause):
    write(FORMATS["film.srt"], name)
    lines, notes = read(film)
    assert (lines, name in notes, cause in notes) == ([], True, True)


def test_english_is_preferred_and_the_others_are_named(film, write):
    for tag in ("de", "en.forced", "en"):
        write(SRT.format(tag, ""), f"film.{tag}.srt")
    lines, notes = read(film)
    assert (lines[0].text, "film.de.srt" in notes) == ("en", True)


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


def test_comparisons_are_not_taken_for_tags(film, write):
    texts = "if x<y and y>z", "so a<b or <font color=red>u<v and v>w</font>"
    write(SRT.format(*texts), "film.srt")
    assert [line.text for line in subtitles_of(film)] == [texts[0], "so a<b or u<v and v>w"]


def test_a_line_that_is_repeated_for_each_highlighted_word_lasts_for_all(film, write):
    cues = [
        "00:01.000 --> 00:01.400\n<u>A</u> van arrives.",
        "00:01.400 --> 00:02.000\nA <u>van</u> arrives.",
        "00:02.200 --> 00:03.000\nA van <u>arrives.</u>",
        "00:09.000 --> 00:10.000\nA van arrives.",
    ]
    write("\n\n".join(["WEBVTT", *cues]), "film.vtt")
    assert subtitles_of(film) == [(1, 3, "A van arrives."), (9, 10, "A van arrives.")]


def captioned(words, frame):
    """The pairs of bytes that load a caption, and show it at a frame."""
    pairs = [b"\x14\x20", b"\x14\x70", *(words[n : n + 2] for n in range(0, len(words), 2))]
    return dict(enumerate([*pairs, b"\x14\x2f"], frame - len(pairs)))


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_closed_captions_within_the_video(tmp_path, suffix):
    pairs = captioned(b"STORM WARNINGS", 60) | {120: b"\x14\x2c"} | captioned(b"GOOD NIGHT", 210)
    plain = write_video(tmp_path / "plain.ts", restless(10, rate=30), rate=30)
    with av.open(plain) as source, av.open(path := tmp_path / f"news{suffix}", "w") as output:
        stream = output.add_stream_from_template(video := source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux(video)):
            pair = pairs.get(
                round((packet.pts - video.start_time) * packet.time_base * 30), b"\0\0"
            )
            with_parity = bytes(byte | 128 * (1 - byte.bit_count() % 2) for byte in pair)
            data = b"\xb5\0\x31GA94\3\x41\xff\xfc" + with_parity + b"\xff"
            new = av.Packet(b"\0\0\0\1\6\4" + bytes([len(data)]) + data + b"\x80" + bytes(packet))
            for name in ("pts", "dts", "duration", "time_base", "is_keyframe"):
                setattr(new, name, getattr(packet, name))
            new.stream = stream
            output.mux(new)
    assert [(round(a, 1), round(b, 1), text) for a, b, text in subtitles_of(path)] == [
        (2, 4, "STORM WARNINGS"),
        (7, 10, "GOOD NIGHT"),
    ]
