import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import vidspan
from support.videos import shots, subtitles, write_video
from vidspan import VidspanWarning
from vidspan.api import library as library_module
from vidspan.core.errors import ModelUnavailableError
from vidspan.core.features import Line
from vidspan.core.progress import SILENT
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.library.store.feature_store import FeatureStore
from vidspan.library.store.video_folder import VideoFolder
from vidspan.streams import lines as lines_module
from vidspan.streams.spec import IndexOptions
from vidspan.streams.speech import transcript

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")


@pytest.fixture
def talks(shoot):
    subtitles(
        shoot / "red.srt", (1, 3, "Good morning."), (11, 12, "I bought a"), (12, 14, "red car.")
    )
    subtitles(shoot / "blue.en.vtt", (0, 2, "Is the sky red?"), (5, 7, "Thanks, Zoë!"))
    return shoot


def said(query, path, **settings):
    moments = vidspan.find(query, path, **{"match": "said"} | settings)
    return [(Path(m.video).name, m.start, m.end, m.said, m.matched) for m in moments]


def test_words_are_found_across_lines_without_encoding_frames(talks, colour_encoder):
    expected = [("red.mp4", 11, 14, "I bought a red car.", ("words", "meaning"))]
    assert said("bought a red car", talks) == expected
    assert colour_encoder.encoded == 0


@pytest.mark.parametrize("query", ["ZOE", "thank", "zoë thanks", "Zoe\u0308?!"])
def test_case_accents_endings_and_order_do_not_matter(talks, query):
    assert [moment[:3] for moment in said(query, talks)] == [("blue.mp4", 5, 7)]


def test_meaning_is_found_without_the_words(talks):
    assert said("I purchased a red automobile", talks)[0][3:] == (
        "I bought a red car.",
        ("meaning",),
    )
    assert said("elephants never forget", talks) == []


def test_scripts_without_spaces(shoot):
    subtitles(shoot / "red.srt", (1, 3, "今日は東京に行きます。"), (5, 7, "京都と東北。"))
    assert [moment[1] for moment in said("東京", shoot)] == [1]


@pytest.mark.parametrize(
    "query", ['"', "car OR sky", "NEAR(a b)", "text: *", "'; DROP TABLE x", "a\0\udce9"]
)
def test_a_query_is_only_text(talks, query):
    assert all(moment[3] == "I bought a red car." for moment in said(query, talks))
    assert "words" not in {way for moment in said(f"{query} zebra", talks) for way in moment[4]}


def test_seen_and_said_together_say_which_matched(run, talks):
    moments = run("find", "red", talks, "--match", "both", "--json").json["moments"]
    listed = [(m["start"], m["end"], m["matched"][:2], m["said"]) for m in moments]
    assert listed == [
        (10, 16, ["seen", "words"], "I bought a red car."),
        (0, 2, listed[1][2], "Is the sky red?"),
    ]
    assert "seen" not in listed[1][2]
    assert "seen, words" in run("find", "red", talks, "--match", "both").out


def test_the_index_follows_the_subtitles(library, talks, meanings, home):
    library.index(talks)
    meanings.encoded.clear()
    assert (library.index(talks).unchanged, meanings.encoded) == (3, [])
    subtitles(talks / "red.srt", (2, 4, "Good evening."))
    (talks / "blue.en.vtt").unlink()
    assert (library.index(talks).encoded, meanings.encoded) == (0, ["Good evening."])
    assert [len(library.search(word, match="said")) for word in ("evening", "car", "sky")] == [
        1,
        0,
        0,
    ]
    library.prune()
    assert len(list(home.rglob("lines-*.safetensors"))) == 1
    library.forget(talks)
    assert b"evening" not in (home / "catalogue.sqlite").read_bytes()


@pytest.fixture
def whisper(monkeypatch):
    class Transcriber:
        lines, videos = (Line(2, 4, "Nobody wrote this down."),), list[str]()
        words = ()

        def transcribe(self, video, duration, report, start):
            self.videos.append(video.name)
            return SimpleNamespace(lines=list(self.lines), words=list(self.words))

    monkeypatch.setattr(library_module, "resolve", lambda name: ModelRef(name, "1"))
    monkeypatch.setattr(transcript, "_transcriber", lambda model: Transcriber())
    return Transcriber


def test_a_transcript_is_made_on_request_and_moves_with_its_video(library, talks, whisper):
    transcribed = whisper.videos
    library.index(talks)
    assert library.search("nobody", match="said") == []
    for transcribe in (True, False, True):
        library.index(talks, transcribe=transcribe)
        assert (len(library.search("nobody", match="said")), transcribed) == (1, ["green.mp4"])
    moved = shutil.move(talks / "day 2" / "green.mp4", talks / "moved.mp4")
    library.index(talks)
    assert library.search("nobody", match="said")[0].video == str(moved)


def test_videos_without_speech_say_how_to_get_it(run, shoot):
    outcome = run("find", "hello", shoot, "--match", "said")
    assert (outcome.status, "--transcribe" in outcome.err) == (1, True)


def test_a_video_that_lacks_speech_among_others_is_counted(run, talks):
    outcome = run("find", "morning", talks, "--match", "said")
    assert (outcome.status, "1 of these 3 videos lack subtitles" in outcome.err) == (0, True)


def test_a_phrases_moment_starts_at_its_first_word(library, film, whisper):
    texts = [" Nobody", " wrote", " this", " down.", " Read", " it", " now."]
    whisper.words = [Line(2 + n, 3 + n, text) for n, text in enumerate(texts)]
    whisper.lines = Line(2, 6, "Nobody wrote this down."), Line(6, 9, "Read it now.")
    library.index(film, transcribe=True)
    phrases = ["nobody wrote", "This DOWN", "down read", "down nobody"]
    assert [library.search(text, match="said")[0].start for text in phrases] == [2, 4, 5, 2]


def test_hearing_nothing_is_said_in_place_of_the_advice(run, library, film, whisper):
    whisper.lines = ()
    with pytest.warns(VidspanWarning, match="film.mp4: no speech was heard"):
        library.index(film, transcribe=True)
    err = run("find", "hello", film, "--match", "said").err
    assert ("no speech was heard" in err, "--transcribe" in err) == (True, False)
    assert library.videos()[0].problem == "no speech was heard on any audio track."


def test_a_file_that_is_passed_over_does_not_stop_transcription(library, film, whisper):
    subtitles(film.with_suffix(".srt"), (900, 901, "Far too late."))
    with pytest.warns(VidspanWarning, match="after the video's end"):
        library.index(film, transcribe=True)
    assert library.search("nobody", match="said")[0].start == 2


def test_results_from_an_old_transcript_say_so_until_it_is_replaced(library, film, whisper):
    class WithoutVoiceDetector(transcript.Transcript):
        @property
        def version(self):
            return replace(super().version, sampling=transcript.WITHOUT_VOICE_DETECTOR)

    old = WithoutVoiceDetector(IndexOptions(None, None, ModelRef("openai/whisper-base", "1")))
    VideoFolder(FeatureStore(library.home), film, SILENT).load(old)
    whisper.lines = (Line(5, 6, "Something else."),)
    library.index(film)
    assert "--transcribe" in library.videos()[0].problem
    found = library.search("nobody", match="said")
    assert found[0].start == 2
    assert ["may have invented lines" in note for note in found.notes] == [True]
    for transcribe in (True, True, False):
        library.index(film, transcribe=transcribe)
        assert library.search("nobody", match="said") == []
        found = library.search("something", match="said")
        assert (len(found), found.notes) == (1, [])
    assert len(whisper.videos) == 2


@pytest.mark.parametrize(
    ("line", "query", "is_said"),
    [
        ("मेरा दिल खुश है।", "दिल", True),
        ("मेरा दिल खुश है।", "दाल", False),
        ("मेरा दिल खुश है।", "मीरा", False),
        ("அவன் படம் பார்த்தான்", "பாடம்", False),
        ("กินข้าวกัน", "ข้าว", True),
        ("กินข้าวกัน", "ข่าว", False),
        ("ذَهَبَ الوَلَدُ", "الولد", True),
        ("שָׁלוֹם לכם", "שלום", True),
        ("ΚΑΛΗΜΕΡΑ ΦΙΛΕ", "καλημέρα", True),
        ("학교에 갑니다", "학교", True),
    ],
)
def test_words_in_any_script(film, line, query, is_said):
    subtitles(film.with_suffix(".srt"), (1, 3, line))
    assert any("words" in moment[4] for moment in said(query, film)) is is_said


def test_a_phrase_across_two_lines_but_not_across_a_pause(film):
    lines = [(0, 8, "here is my new table."), (8, 14, "saw and then"), (15.5, 16, "we cut")]
    subtitles(film.with_suffix(".srt"), *lines)
    assert said("table saw", film)[0][1:3] == (4.5, 11.5)
    assert not any("words" in moment[4] for moment in said("then we", film))


@pytest.mark.parametrize(("seconds", "count"), [(6, 1), (7, 2)])
def test_the_same_line_is_folded_only_in_a_video_of_the_same_length(tmp_path, seconds, count):
    for name, length in (("red", 6), ("blue", seconds)):
        write_video(tmp_path / f"{name}.mp4", shots((name, length)))
        subtitles(tmp_path / f"{name}.srt", (1, 3, "Welcome back."))
    assert len(said("welcome", tmp_path)) == count


def test_embedding_resumes_where_it_was_interrupted(film, meanings, monkeypatch):
    subtitles(film.with_suffix(".srt"), *((n, n + 1, f"Line {n}.") for n in range(5)))
    monkeypatch.setattr(lines_module, "_BATCH", 2)
    encode = meanings.encode

    def interrupted(texts):
        if meanings.encoded:
            raise KeyboardInterrupt
        return encode(texts)

    with monkeypatch.context() as patch:
        patch.setattr(meanings, "encode", interrupted)
        with pytest.raises(KeyboardInterrupt):
            said("line 4", film)
    assert said("line 4", film)[0][1] == 4
    assert meanings.encoded == [*(f"Line {n}." for n in range(5)), "line 4"]


def test_frames_are_indexed_without_the_sentence_encoder(library, talks, monkeypatch):
    def fail(progress):
        raise ModelUnavailableError("No network.")

    with monkeypatch.context() as offline:
        offline.setattr(sentence_encoder, "load_sentence_encoder", fail)
        with pytest.warns(VidspanWarning, match="No network. The rest is indexed"):
            assert library.index(talks).encoded == 3
    library.index(talks)
    assert len(library.search("morning", match="said")) == 1


@pytest.mark.usefixtures("vector_index")
def test_sentence_embeddings_have_a_vector_index_too(library, talks, home):
    library.index(talks)
    assert len(list(home.glob("index/*/"))) == 2
    assert library.search("danke zoë", match="said")[0].said == "Thanks, Zoë!"
