"""What a verifier's answers do to a search."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import pytest

import vidspan
from support.verifiers import NO, YES, take_of, write_takes
from support.videos import subtitles
from vidspan import VidspanError, VidspanWarning
from vidspan.core.errors import VideoError
from vidspan.core.progress import SILENT
from vidspan.encoders.verifier import asking
from vidspan.encoders.verifier.interface import VerifierError
from vidspan.models.auto.review import Review
from vidspan.models.similarity.grounder import SimilarityGrounder
from vidspan.search.pages import Page
from vidspan.search.pipeline import Limits
from vidspan.search.verifying import SecondLook
from vidspan.streams.candidate import Candidate, Video

pytestmark = pytest.mark.usefixtures("colour_encoder")


def found(query, video, **options):
    return list(map(take_of, vidspan.find(query, video, **options)))


def test_it_reorders_and_refuses_and_says_so(verifier, takes):
    verifier.answers["red"] = {0: 1.0, 2: YES}
    moments = vidspan.find("red", takes)
    assert [(take_of(moment), moment.verified) for moment in moments] == [(2, True), (0, True)]
    assert moments[0].score > moments[1].score
    assert any("1 moment was left out after a second look" in note for note in moments.notes)


@pytest.mark.parametrize("off", ["off", "OFF", False])
def test_off_asks_nothing(verifier, takes, off):
    moments = vidspan.find("red", takes, verify=off)
    assert ([moment.verified for moment in moments], verifier.asked) == ([False] * 3, [])


def test_it_is_off_unless_it_is_asked_for(verifier, takes, monkeypatch):
    monkeypatch.delenv("VIDSPAN_VERIFY")
    assert len(found("red", takes)) == 3
    assert found("red", takes, verify="auto") == []


def test_the_command_line_says_no_match_and_why(run, verifier, takes):
    outcome = run("find", "red", takes)
    assert (outcome.status, "--verify off" in outcome.err) == (1, True)
    verifier.answers["a red thing"] = {1: YES}
    (moment,) = run("find", "a red thing", takes, "--json").json["moments"]
    assert (take_of(moment), moment["verified"]) == (1, True)
    assert "verified" in run("find", "a red thing", takes).out


def test_pages_look_at_one_group_each_and_list_every_confirmed_moment_once(verifier, tmp_path):
    video = write_takes(tmp_path / "takes.mp4", 7)
    verifier.answers["red"] = {take: 1 + take / 3 for take in (0, 2, 3, 5, 6)}
    first = found("red", video)
    assert len(verifier.asked) == 5
    assert found("red", video, top=1) == first[:1]
    for size in (1, 2, 5):
        pages = (found("red", video, top=size, offset=offset) for offset in range(0, 10, size))
        assert sorted(take for page in pages for take in page) == [0, 2, 3, 5, 6]
    assert found("red", video, all=True) == [6, 5, 3, 2, 0]
    assert len(verifier.asked) == 7  # none twice


def test_with_no_match_the_nearest_moment_alone_is_looked_at(verifier, takes, monkeypatch):
    monkeypatch.setattr(SimilarityGrounder, "min_score", 1.01)
    monkeypatch.setattr(Review, "score", lambda self, score, threshold, odds: float(odds > 0))
    verifier.answers["red"] = dict.fromkeys(range(3), YES)
    assert (len(found("red", takes)), len(verifier.asked)) == (1, 1)


def test_it_does_not_ask_what_no_answer_could_bring_onto_the_page():
    asked = []
    asker = SimpleNamespace(log_odds=lambda sentence, video, time, *_: asked.append(time) or YES)
    look = SecondLook(asker, Review(weights=(1.0, 1.0, -2.0), threshold=0.3), SILENT)

    def times_asked(top, scores, limits):
        video = Video("a", "a", "a", 100.0)
        moments = [Candidate(video, n, n + 2, s, ("seen",)) for n, s in enumerate(scores)]
        asked.clear()
        page = Page(moments, slice(0, top), limits)
        assert len(list(page.checks(look, "it"))) == len(scores)
        assert [moment.is_verified for moment in page.moments()] == [True] * len(asked)
        return list(asked)

    assert times_asked(1, [0.8, 0.6, 0.4], Limits()) == [1]
    assert times_asked(2, [0.8, 0.6, 0.4], Limits()) == [1, 2]
    assert times_asked(5, [0.8, 0.6, 0.4], Limits(min_score=0.95)) == [1, 2]
    assert times_asked(5, [0.001], Limits()) == []


def test_a_denial_is_answered_only_where_the_verifier_is_sure(verifier, takes, monkeypatch):
    monkeypatch.setattr(SimilarityGrounder, "threshold_for", lambda *_: math.inf)
    verifier.answers["red, bareheaded"] = {0: 2.0, 2: YES}
    assert found("red, bareheaded", takes, verify="off") == []
    assert found("red, bareheaded", takes) == [2]


def test_a_threshold_applies_to_the_verified_score(verifier, takes):
    verifier.answers["red"] = {0: 1.0, 2: YES}
    best, second = vidspan.find("red", takes)
    assert found("red", takes, min_score=(best.score + second.score) / 2) == [2]
    assert found("red", takes, min_score=0)[:2] == [2, 0]
    assert len(found("red", takes, min_score=0)) == 5


def test_it_has_the_last_word_on_what_is_excluded(verifier, takes):
    verifier.answers["red"] = dict.fromkeys(range(3), YES)
    # To the encoder, the first of these is every take, and the second is none.
    verifier.answers["red with a hat"] = {0: NO, 1: YES}
    verifier.answers["a hat"] = {2: YES}
    assert found("red", takes, exclude="red with a hat", verify="off") == []
    moments = vidspan.find("red", takes, exclude="red with a hat")
    assert sorted(map(take_of, moments)) == [0, 2]
    assert "1 moment was left out for matching what is excluded." in moments.notes
    assert sorted(found("red", takes, exclude="a hat")) == [0, 1]


def test_what_one_frame_cannot_confirm_is_not_checked(verifier, takes, meanings):
    subtitles(takes.with_suffix(".srt"), (1, 2, "It is red."))
    assert vidspan.find("red", takes, match="both")
    assert vidspan.find("red", takes, then="grey")
    assert vidspan.find(None, takes, image=takes, at=10)
    assert verifier.asked == []


def test_after_a_failure_nothing_more_is_asked_and_the_results_stand(verifier, takes, monkeypatch):
    tries = []

    def fail(image, sentence):
        tries.append(sentence)
        raise VerifierError("it is tired")

    monkeypatch.setattr(verifier, "log_odds", fail)
    queries = ["red", "a red thing", "blue"]
    with pytest.warns(VidspanWarning, match=r"marks failed \(it is tired\)"):
        moments = vidspan.find(queries, takes)
    assert (moments, tries) == (vidspan.find(queries, takes, verify="off"), ["red"])


def test_a_video_whose_frames_cannot_be_read_keeps_its_scores(verifier, takes, monkeypatch):
    def offline(path):
        raise VideoError(f"{path}: it is gone.")

    unverified = vidspan.find("red", takes, verify="off")
    monkeypatch.setattr(asking, "FrameReader", offline)
    assert (moments := vidspan.find("red", takes)) == unverified
    assert any("not verified" in note and takes.name in note for note in moments.notes)


def test_predict_lists_what_find_does_and_evaluate_shows_the_gain(run, verifier, takes, write):
    wanted = (found("red", takes, verify="off")[0] + 1) % 3
    verifier.answers["red"] = {wanted: YES}
    window = [12 * wanted + 8, 12 * wanted + 12]
    labels = write([{"qid": 0, "query": "red", "vid": "takes", "relevant_windows": [window]}])
    for name, options in {"plain": [], "verified": ["--verify", "auto"]}.items():
        run("predict", labels, "--videos", takes.parent, "--out", takes.with_name(name), *options)
    verified, plain = takes.with_name("verified"), takes.with_name("plain")
    (moment,) = vidspan.find("red", takes)
    (match,) = json.loads(Path(verified).read_text())["pred_matches"]
    assert match == pytest.approx([*window, moment.score], abs=1e-3)
    table = run("evaluate", verified, labels, "--baseline", plain).out
    assert "right_first 100.00 - 1 100.00" in " ".join(table.split())  # the last is the difference


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"verify": "of"}, "Give auto, off"),
        ({"verify": ""}, "Give auto, off"),
        ({"verify": "localhost:11434/v1"}, "http://localhost"),
        ({"verify": "ftp://127.0.0.1"}, "no http or https"),
        ({"verify": "http://"}, "no http or https"),
        ({"verify": "auto", "verify_model": "qwen"}, "names a server's model"),
    ],
)
def test_a_bad_choice_is_refused_before_any_work(colour_encoder, takes, options, cause):
    with pytest.raises(VidspanError, match=cause):
        vidspan.find("red", takes, **options)
    assert colour_encoder.encoded == 0
