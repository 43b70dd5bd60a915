import subprocess
import sys

import pytest

import vidspan
from vidspan import VidspanWarning
from vidspan.core.files import temporary_in
from vidspan.library.scratch import Scratch

KILLED_EXPORT = """
import os, sys, vidspan
from vidspan.exporting import writing

def die(cuts, file, *_):
    file.write_bytes(bytes(5000))
    os._exit(9)

writing.write_cut = die
vidspan.export(vidspan.Moment(sys.argv[1], 1, 2, 1), sys.argv[2])
"""


def test_prune_removes_what_a_killed_export_left(run, film, tmp_path, home):
    subprocess.run([sys.executable, "-c", KILLED_EXPORT, film, out := tmp_path / "clips"])
    assert len(list(out.iterdir())) == 1
    run("prune")
    assert (list(out.iterdir()), list(home.glob("scratch/*/"))) == ([], [])


def test_prune_removes_a_dead_servers_files_and_nothing_else(library, home, write):
    precious, files = write("mine", "film.mp4"), []
    alive, dead = Scratch(home), Scratch(home)
    for scratch in (alive, dead):
        scratch.note(upload := temporary_in(home)), scratch.note(precious)
        files += [upload, scratch.folder / "preview.mp4"]
    for file in files:
        file.touch()
    dead._lock.release()  # as the system does when a process ends
    library.prune()
    assert [file.exists() for file in [*files, precious]] == [True, True, False, False, True]
    alive.close()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_a_file_that_is_too_large_is_named(run, film, tmp_path, colour_encoder):
    import resource

    run("index", film)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        outcome = run("extract", film, "--out", tmp_path / "features")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all(part in outcome.error for part in (str(tmp_path / "features"), "File too large"))


def test_a_video_that_is_being_recorded_is_not_called_damaged(library, film, colour_encoder):
    def grow(count):
        with film.open("ab") as file:
            file.write(bytes(8))

    colour_encoder.on_image = grow
    with pytest.warns(VidspanWarning) as warned:
        library.index(film), vidspan.Library().search("red")
    ours = [str(warning.message) for warning in warned if warning.category is VidspanWarning]
    assert [message for message in ours if "still being recorded" not in message] == []
