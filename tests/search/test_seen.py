from itertools import combinations
from pathlib import Path

import pytest

import vidspan
from support import lookalike
from support.videos import flat, shots, write_video
from vidspan.core.features import l2_normalise


def spans(moments):
    return sorted((Path(moment.video).name, moment.start, moment.end) for moment in moments)


def test_a_moment_deep_in_one_of_many_videos_has_its_own_ends(planted):
    library = planted(*[(600, [])] * 6, (3000, [2001.5, 2019]), *[(600, [])] * 3)
    assert spans(library.search("it")) == [("6.mp4", 2001.5, 2019)]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_events_that_only_crops_show_are_found_among_many_videos(planted, request, is_indexed):
    if is_indexed:
        request.getfixturevalue("vector_index")
    camera = lookalike.still_camera(3000, [(700, 704), (706, 709), (2500, 2502)], [(1000, 1010)])
    found = planted(*[(600, [])] * 3, camera).search("it")
    assert spans(found) == [("3.mp4", 700, 704), ("3.mp4", 706, 709), ("3.mp4", 2500, 2502)]
    assert min(moment.region for moment in found) == (0.0, 0.2, 0.1, 0.4)


def test_occurrences_within_one_scene_stay_apart_among_many_videos(planted):
    library = planted((600, []), lookalike.scene(300, [(100, 110), (120, 132)]), (600, []))
    assert spans(library.search("it", min_score=0, top=2, sort="time")) == [
        ("1.mp4", 100, 110),
        ("1.mp4", 120, 132),
    ]


def test_a_moment_names_its_best_frame(planted):
    video = lookalike.scene(100, [(40, 60)], noise=0.001)
    video.embeddings[27] = l2_normalise(video.embeddings[27] + 0.03 * lookalike.QUERY.embedding)
    assert planted(video).search("it", min_score=0)[0].peak == 55


def test_the_command_says_where_in_the_frame(planted, run):
    planted(lookalike.still_camera(100, [(20, 24)], [(50, 60)]))
    assert "0% to 10% across, 20% to 40% down" in run("find", "it").out
    assert [m["region"] for m in run("find", "it", "--json").json["moments"]] == [
        [0, 0.2, 0.1, 0.4]
    ]


def test_a_moment_longer_than_a_segment_comes_back_whole(planted):
    (moment,) = planted((600, []), (3000, [1000, 1400]), (600, [])).search("it", top=1, min_score=0)
    assert (moment.start, moment.end) == pytest.approx((1000, 1400), abs=20)


def test_short_videos_that_match_throughout_are_a_moment_each(planted):
    library = planted((12, [0, 12]), (10, [0, 10]), (16, [0, 16]), (14, []), (12, []))
    assert spans(library.search("it")) == [("0.mp4", 0, 12), ("1.mp4", 0, 10), ("2.mp4", 0, 16)]


def test_pages_join_up_whatever_their_size(planted):
    library = planted(*[(300, [100, 108 + number]) for number in range(14)])
    everything = library.search("it", top=45, min_score=0)
    pages = [library.search("it", top=9, offset=offset, min_score=0) for offset in range(0, 45, 9)]
    assert [moment for page in pages for moment in page] == everything
    scores = [moment.score for moment in everything]
    assert (len(scores), scores) == (45, sorted(scores, reverse=True))
    for one, other in combinations(everything, 2):
        shared = min(one.end, other.end) - max(one.start, other.start)
        assert one.video != other.video or shared <= 0.2 * (one.end - one.start) + 1e-6


def test_a_moment_scores_the_same_in_a_larger_library(planted, tmp_path):
    library = planted((150, [50, 70]), (150, []), *[(3600, [])] * 5)
    scopes = [tmp_path / "0.mp4", tmp_path / "1.mp4"], tmp_path
    few, all_ = (library.search("it", within=within)[0] for within in scopes)
    assert spans([few]) == spans([all_])
    assert few.score == pytest.approx(all_.score, abs=1e-3)


@pytest.mark.usefixtures("colour_encoder")
class TestOnColours:
    def test_a_proxy_is_not_listed_beside_its_master(self, shoot):
        frames = shots(("grey", 10), ("red", 6), ("grey", 8), size=(48, 32))
        write_video(shoot / "red-proxy.mkv", frames, options={"crf": "35"})
        assert len(vidspan.find("red", shoot)) == 1
        assert len(vidspan.find("red", shoot / "red-proxy.mkv")) == 1

    def test_what_happens_twice_in_a_video_is_listed_twice(self, shoot):
        write_video(shoot / "twice.mp4", shots(*[("yellow", 4), ("grey", 40)] * 2))
        assert spans(vidspan.find("yellow", shoot)) == [("twice.mp4", 0, 4), ("twice.mp4", 44, 48)]

    def test_lengths_and_pages_on_the_command_line(self, run, shoot):
        write_video(shoot / "long.mp4", shots(("grey", 9), ("red", 20), ("blue", 9)))

        def found(*options):
            moments = run("find", "red", shoot, "--json", *options).json["moments"]
            return [Path(moment["video"]).name for moment in moments]

        assert (found("--min-length", "0:15"), found("--max-length", 6)) == (
            ["long.mp4"],
            ["red.mp4"],
        )
        assert found("--top", 1) + found("--offset", 1) == found()
        assert run("find", "red", shoot, "--offset", 2).err == "No more matches.\n"
        assert (
            "No moment lasts"
            in run("find", "red", shoot, "--min-length", 9, "--max-length", 1).error
        )
        assert "offset is -1" in run("find", "red", shoot, "--offset", -1).error

    def test_with_no_path_all_that_is_indexed_is_searched(self, run, shoot, film):
        assert "run `vidspan index` first" in run("find", "red").error
        run("index", shoot), run("find", "blue", film)
        moments = run("find", "green", "--json").json["moments"]
        assert {moment["video"] for moment in moments} == {
            str(film),
            str(shoot / "day 2/green.mp4"),
        }
        assert "Put a sentence before it" in run("find", film).error

    def test_a_folder_is_a_filter_and_keeps_its_spelling(self, library, shoot, monkeypatch):
        library.index(shoot)
        monkeypatch.chdir(shoot)
        assert library.search("red", within="day 2") == []
        assert library.search("green", within="day 2")[0].video == str(Path("day 2/green.mp4"))
        with pytest.raises(vidspan.VidspanError, match="No video is indexed in 'day'"):
            library.search("green", within="day")

    def test_an_image_or_a_frame_is_a_query(self, run, shoot, film, tmp_path):
        from PIL import Image

        Image.fromarray(flat("green")).save(image := tmp_path / "green.jpg")
        for query, expected in (
            ([image], "day 2/green.mp4"),
            ([film, "--at", "0:12"], "red.mp4"),
        ):
            found = run("find", "--image", *query, shoot, "--json").json
            assert (found["query"], [m["video"] for m in found["moments"]]) == (
                None,
                [str(shoot / expected)],
            )
        assert (found["moments"][0]["start"], found["moments"][0]["end"]) == (10, 16)

    @pytest.mark.parametrize(
        ("arguments", "cause"),
        [
            (["--image", "gone.png"], "no such file"),
            (["--image", "{film}"], "give its time with --at"),
            (["--image", "{film}", "--at", "40"], "as it lasts 31 s"),
            (["--image", "{film}", "--match", "said"], "Leave out --match"),
            (["--image", __file__], "not an image"),
            (["red", "--at", "4"], "--at takes a time"),
        ],
    )
    def test_a_bad_image_fails_before_encoding(self, run, film, colour_encoder, arguments, cause):
        assert cause in run("find", *(word.format(film=film) for word in arguments), film).error
        assert colour_encoder.encoded == 0
