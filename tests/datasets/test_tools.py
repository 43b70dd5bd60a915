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
    with pytest.warns(VidspanWarning, match="left out, at 'line 4'"):
        assert read(write, "\n".join(lines)) == DOG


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


def test_label_studios_frames_are_refused(write):
    value = {"ranges": [{"start": 3, "end": 5}], "timelinelabels": ["Moving"]}
    task = {"annotations": [{"result": [{"value": value}]}], "data": {"video": "a.mp4"}}
    with pytest.raises(VidspanError, match="in frames"):
        read(write, [task])


def test_unknown_time_headings_are_named_as_missing(run, write):
    answers = write([{"qid": 0, "vid": "a", "pred_relevant_windows": [[1, 2, 1]]}], "p.jsonl")
    table = write("video,query,debut,fin\na,a dog,1,2")
    assert 'headed "start" and "end"' in run("evaluate", answers, table).error
