"""How the program is started, and the variables that it reads. `test_server.py` has the token."""

import shutil
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from release.answers import RED
from release.processes import run_alone
from vidspan import Library
from vidspan.cli.main import main


def test_it_starts_as_a_command_and_as_a_module():
    (command,) = entry_points(group="console_scripts", name="vidspan")
    assert command.load() is main
    printed = subprocess.check_output([sys.executable, "-m", "vidspan", "--version"], text=True)
    assert printed.split()[0] == "vidspan"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")
def test_the_default_store_stays_where_it_was(monkeypatch, tmp_path):
    monkeypatch.delenv("VIDSPAN_HOME")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Library(model="similarity").home == tmp_path / ".local" / "share" / "vidspan"
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert Library(model="similarity").home == tmp_path / "data" / "vidspan"


@pytest.mark.real_encoder
@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_a_terminal_can_refuse_colour(cli, old, monkeypatch, name, value):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    command = ["find", RED, old.red, "--min-score", 0]
    assert "\x1b[" in cli(*command).out
    monkeypatch.setenv(name, value)
    plain = cli(*command)
    assert (plain.status, "\x1b[" in plain.out) == (0, False)


def test_variables_place_downloaded_and_converted_models(files, tmp_path):
    """The encoder is found in the first folder, and cannot be saved in the second."""
    hub, revision = tmp_path / "hub", "0" * 40
    shutil.copytree(files.encoder, hub / "hub/models--generated--tiny/snapshots" / revision)
    (cache := tmp_path / "no-folder").touch()
    command = ["index", files.red, "--encoder", f"generated/tiny@{revision}"]
    ended = run_alone(*command, HF_HUB_OFFLINE=1, HF_HOME=hub, VIDSPAN_CACHE=cache)
    assert (ended.returncode, str(cache) in ended.stderr) == (2, True), ended.stderr
