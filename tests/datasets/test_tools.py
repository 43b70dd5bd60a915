import json

import pytest

from vidspan import VidspanError, VidspanWarning
from vidspan.datasets.annotations.reader import read_annotations

DOG = [("beach day.mp4", "a dog jumps", [[12, 18], [20, 21.5]])]
ATTRIBUTES = {"1": {"aname": "Activity", "type": 4, "options": {"3": "a dog jumps"}}}
FILES = '"[""beach day.mp4""]"'


def read(write, content):
    path = write(content if isinstance(content, str) else json.dumps(content, indent=1))
    return [(e.video, e.query, e.windows.tolist()) for e in read_annotations(path)]


def test_vias_temporal_segments(write):
    header = "metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata"
    rows = [
        f'"1_a",{FILES},{times},"{{""Activity"":""a dog jumps""}}"'
        for times in ("12,18", "20,21.5")
    ]
    text = "\r\n".join(["# Exported using VGG Image Annotator", f"# CSV_HEADER = {header}", *rows])
    assert read(write, text) == DOG
    with pytest.raises(VidspanError, match="line 4: this is not as VIA writes it"):
        read(write, text.replace("21.5", "late"))


def test_vias_full_table_names_its_choices_and_what_is_left_out(write):
    header = "metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata"
    rows = [
        f'"a",{FILES},0,"{z}","[]","{{""1"":""3""}}"' for z in ("[12,18]", "[4.6]", "[20,21.5]")
    ]
    lines = [f"# ATTRIBUTE = {json.dumps(ATTRIBUTES)}", f"# CSV_HEADER = {header}", *rows]
    with pytest.warns(VidspanWarning, match="1 of its labels.* left out, at 'line 4'"):
        assert read(write, "\n".join(lines)) == DOG


def test_a_via_point_is_left_out_and_a_bare_choice_is_refused(write):
    header = (
        "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata"
    )
    spans = ("12,18", "4.6,undefined", "20,21.5")
    rows = [f'"1_a",{FILES},{times},"{{""Activity"":""a dog jumps""}}"' for times in spans]
    text = "\n".join([header, *rows])
    with pytest.warns(VidspanWarning, match="left out, at 'line 3'"):
        assert read(write, text) == DOG
    with pytest.raises(VidspanError, match="line 2: '2' is the number of a choice"):
        read(write, text.replace("a dog jumps", "2"))


def test_a_via_project(write):
    project = {
        "project": {"pid": "__VIA_PROJECT_ID__"},
        "attribute": ATTRIBUTES,
        "file": {"7": {"fid": "7", "fname": "beach day.mp4"}},
        "view": {"2": {"fid_list": [7]}},
        "metadata": {f"2_{z}": {"vid": "2", "z": z, "av": {"1": "3"}} for z in DOG[0][2]},
    }
    assert read(write, project) == DOG


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/1f9c02ab-beach%20day.mp4",
        "/data/local-files/?d=beach%20day.mp4",
        "s3://bucket/2024/beach day.mp4",
    ],
)
def test_label_studio(write, address):
    values = [{"start": a, "end": b, "labels": ["a dog jumps"]} for a, b in DOG[0][2]]
    results = [{"id": str(n), "type": "labels", "value": value} for n, value in enumerate(values)]
    skipped = {"was_cancelled": True, "result": [{"value": values[0] | {"start": 1}}]}
    task = {"id": 1, "annotations": [{"result": results}, skipped], "data": {"video_url": address}}
    assert read(write, [task]) == DOG
    assert read(write, [{"video_url": address, "tricks": values, "annotation_id": 1}]) == DOG


@pytest.mark.parametrize(
    ("start", "places", "names"),
    [
        ("s3://bucket/", ["day1/", "day2/"], ["day1/", "day2/"]),
        ("https://host.example/a/", ["day1/cards/", "day2/cards/"], ["day1/cards/", "day2/cards/"]),
        ("/data/upload/3/", ["1f9c02ab-", "77aa02ab-"], ["1f9c02ab-", "77aa02ab-"]),
    ],
)
def test_label_studios_namesakes_stay_apart(write, start, places, names):
    region = {"start": 1, "end": 2, "labels": ["rain"]}
    tasks = [{"video": f"{start}{p}C1.MP4", "x": [region], "annotation_id": 1} for p in places]
    assert [video for video, *_ in read(write, tasks)] == [f"{name}C1.MP4" for name in names]


OLD_BORIS = (
    "Observation id|Description|Media file|Subject|Behavior|Behavior type|Start (s)|Stop (s)"
)
BORIS = (
    "Observation id|Description|Source|Time offset (s)|Media duration (s)|Behavior|Behavior type"
    "|Start (s)|Stop (s)|Media file name"
)


def table(*rows, delimiter="\t"):
    return "\r\n".join(row.replace("|", delimiter) for row in rows)


@pytest.mark.parametrize("delimiter", ",\t")
def test_boris_behaviours_are_the_queries_and_points_are_counted(write, delimiter):
    events = ["sniffs|STATE|1.800|8.125", "barks|POINT|9.000|9.000", "jumps|STATE|10.250|23.350"]
    rows = [f"o1|morning walk|a.mp4|dog|{event}" for event in events]
    with pytest.warns(VidspanWarning, match="1 of its labels.*'line 3'"):
        assert read(write, table(OLD_BORIS, *rows, delimiter=delimiter)) == [
            ("a.mp4", "sniffs", [[1.8, 8.125]]),
            ("a.mp4", "jumps", [[10.25, 23.35]]),
        ]


def test_boris_times_run_on_through_the_media_files(write):
    events = ["sniffs|STATE|195.000|200.000|b.mp4", "jumps|STATE|185.000|192.000|a.mp4"]
    rows = [f"o1||player #1:a.mp4;b.mp4|10|180.000;360.000|{event}" for event in events]
    assert read(write, table(BORIS, *rows)) == [
        ("b.mp4", "sniffs", [[5, 10]]),
        ("a.mp4", "jumps", [[175, 180]]),
        ("b.mp4", "jumps", [[0, 2]]),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            table(OLD_BORIS, "o1||a.mp4||s|STATE|1.0|2.0", "o1||b.mp4||s|STATE|200.0|202.0"),
            "line 3: the times of 'o1' run on through several media files",
        ),
        (table(OLD_BORIS, "o1||LIVE||s|STATE|1.0|2.0"), "no media file"),
        (table(BORIS, "o1||player #1:a.mp4|0|60.000|s|STATE|70.0|72.0|NA"), "does not lie within"),
        (table("Time|Media file path|Behavior|Status", "3.3|a.mp4|s|START"), "aggregated events"),
        ('"#file:///a.mp4 -- offset: 40, x"\nt\t00:00:01.000\t00:00:02.000\ta', "offset of 40 ms"),
    ],
)
def test_an_export_that_could_be_misread_is_refused(write, text, cause):
    with pytest.raises(VidspanError, match=cause):
        read(write, text)


MEDIA = (
    '"#file:///D:/trips/beach%20day.mp4 -- offset: 0, duration: 00:05:00.000 / 300.000 / 300000"'
)


@pytest.mark.parametrize(
    ("video", "rows"),
    [
        (
            "beach day",
            [
                "Begin Time - ss.msec|End Time - ss.msec|Duration - ss.msec|Gesture|Gaze|File",
                "12.0|18.0|6.0|a dog jumps||beach day.eaf",
                "20.0|21.5|1.5||a dog jumps [a2]|beach day.eaf",
            ],
        ),
        (
            "beach day.mp4",
            [
                MEDIA,
                "Begin Time - msec|Begin Time - PAL|End Time - msec|End Time - PAL|Gesture",
                "12000|00:00:12:00|18000|00:00:18:00|a dog jumps",
                "20000|00:00:20:00|21500|00:00:21:12|a dog jumps",
            ],
        ),
        (
            "labels",
            [
                "Gesture||00:00:12.000|12.0|00:00:18.000|18.0|00:00:06.000|6.0|a dog jumps",
                "Gesture|Rex|00:00:20.000|20.0|00:00:21.500|21.5|00:00:01.500|1.5|a dog jumps",
            ],
        ),
        (
            "beach day.mp4",
            [
                MEDIA,
                "",
                "Gesture|00:00:12.000|00:00:18.000|a dog jumps",
                "Gesture|00:00:20.000|00:00:21.500|a dog jumps",
            ],
        ),
    ],
)
def test_elan(write, video, rows):
    assert read(write, table(*rows)) == [(video, *DOG[0][1:])]


def test_label_studios_frames_are_refused(write):
    value = {"ranges": [{"start": 3, "end": 5}], "timelinelabels": ["Moving"]}
    task = {"annotations": [{"result": [{"value": value}]}], "data": {"video": "a.mp4"}}
    with pytest.raises(VidspanError, match="in frames"):
        read(write, [task])


def test_unknown_time_headings_are_named_as_missing(run, write):
    answers = write([{"qid": 0, "vid": "a", "pred_relevant_windows": [[1, 2, 1]]}], "p.jsonl")
    table = write("video,query,debut,fin\na,a dog,1,2")
    assert 'headed "start" and "end"' in run("evaluate", answers, table).error
