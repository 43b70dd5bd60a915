from types import SimpleNamespace

from vidspan.core import progress


def test_logs_get_the_time_left_counted_from_where_work_resumed(monkeypatch, capsys):
    clock = iter([0, 5, 20])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with progress.ProgressLines().task("Encoding a\nb", total=100, done=40) as report:
        report(42)
        report(50)
    assert capsys.readouterr() == ("", "Encoding a\\nb: 50%, 0:01:40 left\n")


def test_bars_show_a_label_as_it_is(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress.ProgressBars().task("[/red] cut.mp4", total=10) as report:
        report(5)
    out, err = capsys.readouterr()
    assert out == ""
    assert "[/red] cut.mp4" in err
