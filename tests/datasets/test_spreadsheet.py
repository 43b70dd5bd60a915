import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidspan import VidspanError, VidspanWarning
from vidspan.datasets.annotations.reader import read_annotations

CLEAN = 'video,query,start,end\na.mp4,"a dog, then a café",83.5,90\nb.mp4,rain,0,1234.25\n'
EXPECTED = [("a.mp4", "a dog, then a café", [[83.5, 90]]), ("b.mp4", "rain", [[0, 1234.25]])]
SEMICOLONS = "video;query;start;end\na.mp4;a dog, then a café;83,5;90\nb.mp4;rain;0;1234,25\n"


def parsed(path):
    return [(e.video, e.query, e.windows.tolist()) for e in read_annotations(path)]


SAVED_AS = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "semicolons and decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1234", "1.234"),
    "thousands by space": SEMICOLONS.replace("1234", "1\u202f234"),
    "quoted decimal commas": CLEAN.replace("83.5", '"83,5"').replace("1234.25", '"1234,25"'),
    "Excel's Unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Shots for review, May;;;\n;;;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\nb", "\n,,,\n\n \nb") + ",,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("\nb", "\nvideo,query,start,end\nb"),
    "spaces": CLEAN.replace("a.mp4,", " a.mp4 , ").replace("rain,", "rain\xa0, "),
    "clock times": CLEAN.replace("83.5", "1:23.5").replace("1234.25", "0:20:34.25"),
    "full-width digits": CLEAN.replace("83.5", "\uff18\uff13\uff0e\uff15"),
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "units": CLEAN.replace("83.5", "1m 23.5s").replace("90", "90 sec"),
    "other headings": CLEAN.replace(
        "video,query,start,end", "File name,Caption,Start (s),END_TIME"
    ),
    "other order": (
        'notes,end,start,query,video\nok,90,83.5,"a dog, then a café",a.mp4\n,1234.25,0,rain,b.mp4'
    ),
    "milliseconds": (
        'video,query,start_ms,end_ms\na.mp4,"a dog, then a café",83500,90000\nb.mp4,rain,0,1234250'
    ),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_each_way_of_saving_means_the_same(write, content):
    assert parsed(write(content)) == EXPECTED


def test_windows_1252_is_read_with_a_warning(write):
    with pytest.warns(VidspanWarning, match="Windows-1252"):
        assert parsed(write(CLEAN.encode("cp1252"))) == EXPECTED


def test_rows_with_one_query_are_its_windows_and_blank_times_mean_no_match(write):
    rows = "video,query,start,end\na,dog,9,12\na,cat,,\na,dog,1,2\na,dog,9,12\n"
    assert parsed(write(rows)) == [("a", "dog", [[1, 2], [9, 12]]), ("a", "cat", [])]


def test_times_may_be_left_out_for_predicting(write):
    (example,) = read_annotations(write("video,query\n007,=1+1 is written\n"))
    assert (example.video, example.query, example.windows) == ("007", "=1+1 is written", None)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a;dog;1;1.234", "could be about 1 seconds or a thousand times"),
        ("a;dog;00:00:01:12;00:00:05:00", "is a timecode"),
        ("a;dog;1:23:00 AM;1:30:00 AM", "is a time of day"),
        ("a;dog;1:75;200", "is not a time"),
        ("a;dog;1 23;200", "is not a time"),
        ("a;dog;nan;2", "is not a time"),
        ("a;dog;-1;2", "is negative"),
        ("a;dog;5;5", "is not after the start"),
        ("a;dog;5;", "the end is empty"),
        ("a;;1;2", "the query is empty"),
        ("a;dog;1;1e9", "over the limit of 72 hours"),
        ("a;dog;cat;1;2", "more cells than the header"),
        ('a;"dog;1;2\nb;cat;3;4', "quotation marks"),
    ],
)
def test_an_ambiguous_row_is_named_with_its_cause(write, row, cause):
    with pytest.raises(VidspanError, match=f"labels.txt, line 3: .*{cause}"):
        read_annotations(write(f"video;query;start;end\nz;fine;1;2\n{row}\n"))


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("video,query,start,length", 'no "end" column'),
        ("file,clip,query,start,end", "could each be the video"),
        ("video,query,start (frames),end (frames)", "in frames"),
        ("a,b,c,d", "names the columns video, query, start and end"),
    ],
)
def test_an_ambiguous_header(write, header, cause):
    with pytest.raises(VidspanError, match=cause):
        read_annotations(write(f"{header}\na,dog,1,2\n"))


WORDS = st.text("abé雨 ,;|\t\n\"'#{:", min_size=1, max_size=12).map(lambda text: f"x{text}x")


@given(
    st.dictionaries(
        st.tuples(WORDS, WORDS),
        st.lists(st.integers(0, 10**6), min_size=2, max_size=2, unique=True).map(sorted),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_any_table_reads_back(write, rows, delimiter, mark, encoding, as_clock):
    def typed(hundredths):
        minutes, rest = divmod(hundredths, 6000)
        text = f"{minutes}:{rest / 100:05.2f}" if as_clock else f"{hundredths / 100:.2f}"
        return text.replace(".", mark)

    table = io.StringIO()
    writer = csv.writer(table, delimiter=delimiter)
    writer.writerow(["video", "query", "start", "end"])
    writer.writerows([*names, *map(typed, times)] for names, times in rows.items())
    expected = [(*names, [[time / 100 for time in times]]) for names, times in rows.items()]
    assert parsed(write(table.getvalue().encode(encoding))) == expected


def test_a_cyrillic_code_page(write):
    path = write("video,query,start,end\na.mp4,собака бежит по пляжу,1,2\n".encode("cp1251"))
    with pytest.warns(VidspanWarning, match="Windows-1251"):
        assert read_annotations(path)[0].query == "собака бежит по пляжу"


@pytest.mark.parametrize(
    ("headings", "times"),
    [
        ("start (msec),end (msec)", "12000,18000"),
        ("start (in ms),end [millis]", "12000,18000"),
        ("startMs,endMs", "12000,18000"),
        ("start (mins),end (mins)", "0.2,0.3"),
        ("start_timestamp,end_timestamp", "12,18"),
        ("start (hh:mm:ss),end (hh:mm:ss)", "0:12,18"),
        ("Begin Time - ss.msec,End Time - ss.msec", "12.0,18.0"),
        (
            "Begin Time - hh:mm:ss.ms,Begin Time - msec,End Time - hh:mm:ss.ms,End Time - msec",
            "00:00:12.000,12000,00:00:18.000,18000",
        ),
    ],
)
def test_units_in_headings(write, headings, times):
    table = f"video,query,{headings}\na.mp4,rain,{times}\n"
    assert parsed(write(table)) == [("a.mp4", "rain", [[12, 18]])]


def test_an_unknown_unit_is_refused(write):
    with pytest.raises(VidspanError, match="'ticks', which is no known unit"):
        read_annotations(write("video,query,start (ticks),end (ticks)\na.mp4,rain,1,2\n"))


def test_the_headings_of_boris(write):
    table = (
        "Media file,Subject,Behavior,Behavior type,Start (s),Stop (s)\na.mp4,dog,jumps,STATE,12,18"
    )
    assert parsed(write(table)) == [("a.mp4", "jumps", [[12, 18]])]


def test_three_decimals_under_a_heading_of_seconds_are_no_thousands(write):
    table = "video;query;start (s);end (s)\na.mp4;rain;1.800;8.125\n"
    assert parsed(write(table)) == [("a.mp4", "rain", [[1.8, 8.125]])]
    with pytest.raises(VidspanError, match="a thousand times that"):
        parsed(write(table.replace("1.800", "950")))


def test_a_query_loses_its_no_break_spaces_and_a_files_name_keeps_them(write):
    rows = [f"9.41\u202fAM.mov,a{space}dog,{n},{n + 1}" for n, space in enumerate(" \u00a0")]
    assert parsed(write("\n".join(["video,query,start,end", *rows]))) == [
        ("9.41\u202fAM.mov", "a dog", [[0, 1], [1, 2]])
    ]
