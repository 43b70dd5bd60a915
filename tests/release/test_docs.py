"""The manual's examples run as they are written, on generated files with their names."""

import csv
import io
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from PIL import Image

from support.videos import COLOURS, shots, subtitles, write_video
from vidspan import Library
from vidspan.cli.main import app
from vidspan.training.recipe import load_recipe, load_scorer_recipe

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# These never end, or need a cluster, a data set or a large model. Other tests run them.
ONLY_PARSED = re.compile(
    r"^vidspan (serve|train)"
    r"|--(watch|ray|store|transcribe|features|verify|model runs|match (written|heard))"
    r"|mine.jsonl"
)


def blocks(page, languages):
    return re.findall(rf"```(?:{languages})\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """Each is a list of the commands in one pipe, as words."""
    for block in blocks(page, "sh|console"):
        for line in block.replace("\\\n", "").splitlines():
            if found := re.match(r"(?:\$ |srun |\w+=\S+ )?(vidspan .*)", line):
                yield [shlex.split(part, comments=True) for part in found[1].split(" | ")]


def links(page):
    """Each is the file that a link leads to, and the anchor in it, if any."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8"))
    return [(page.parent / path if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def pages_with(examples):
    pages = [page for page in PAGES if examples(page)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def runnable(page):
    is_for_users = page.parent.name not in ("internals", "reference") or page.stem == "usage"
    pipes = commands(page) if is_for_users else ()
    return [pipe for pipe in pipes if not ONLY_PARSED.search(" ".join(pipe[0]))]


def programs(page):
    return blocks(page, "python") if page.parent.name != "internals" else []


@pytest.fixture
def desk(tmp_path, monkeypatch, colour_encoder, meanings):
    """A folder with the examples' files. Whatever is asked for is the red part of a video."""
    encode = colour_encoder.encode_queries
    colour_encoder.encode_queries = lambda texts: encode([f"red {text}" for text in texts])
    monkeypatch.chdir(tmp_path)
    names = "holiday.mov bikes.mp4 car-park.mp4 trailer.mp4 monday.mp4 archive/a.mp4 site/a.mp4"
    for number, name in enumerate([*names.split(), "footage/2019/a.mp4", "talks/budget.mp4"]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        frames = shots(("grey", 80 + number), ("red", 6), ("grey", 8), rate=2)
        subtitles(write_video(Path(name), frames, rate=2).with_suffix(".srt"), (1, 3, "Hello."))
    for name in ("photo.jpg", "my-dog.jpg"):
        Image.new("RGB", (96, 64), COLOURS["red"]).save(name)
    Path("shots.csv").write_text("query\na crane\na van\n")
    with Path("labels.csv").open("w", newline="") as file:
        label = [tmp_path / "footage/2019/a.mp4", "a dog", 87, 93]
        csv.writer(file).writerows([["video", "query", "start", "end"], label])
    Library(progress=False).index("footage")
    return tmp_path


@pages_with(lambda page: list(commands(page)))
def test_every_command_has_only_flags_that_exist(page):
    for _, name, *arguments in (words for pipe in commands(page) for words in pipe):
        command = app.commands[name]
        command.make_parser(click.Context(command)).parse_args(arguments)


def trainings(page):
    return [pipe[0][2:] for pipe in commands(page) if pipe[0][1] == "train" and "--out" in pipe[0]]


@pages_with(trainings)
def test_every_recipe_has_the_settings_that_are_given_to_it(page):
    for arguments in trainings(page):
        given = app.commands["train"].make_context("train", arguments).params
        name, changes = given["recipe"], given["changes"]
        assert load_scorer_recipe(name, changes) or load_recipe(name, changes)


@pages_with(lambda page: blocks(page, "toml"))
def test_the_recipe_files_load(page, tmp_path):
    for text in blocks(page, "toml"):
        (tmp_path / "mine.toml").write_text(text)
        assert load_recipe(str(tmp_path / "mine.toml"))


def test_every_link_leads_somewhere():
    others = [ROOT / "CHANGELOG.md", *ROOT.glob("benchmarks/**/*.md")]
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in [*PAGES, *others]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert "\n".join(broken) == ""


@pages_with(runnable)
@pytest.mark.filterwarnings("ignore:Only a still camera")
def test_the_commands_run(page, desk, cli, monkeypatch):
    for pipe in runnable(page):
        printed = ""
        for _, *words in pipe:
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(printed.encode())))
            outcome = cli(*(word.replace("/media/archive", "archive") for word in words))
            # These ask for what the generated files lack.
            may_not_match = {"--not", "--then", "--after", "--zone", "said"} & set(words)
            assert outcome.status in ((0, 1) if may_not_match else (0,)), (words, outcome.err)
            printed = outcome.out
        if Path("predictions.jsonl").exists():
            for name in ("old.jsonl", "new.jsonl"):
                shutil.copy("predictions.jsonl", name)


@pages_with(programs)
def test_the_programs_run(page, desk, capsys):
    names = {}
    for program in ["import vidspan", *programs(page)]:
        exec(program, names)
    # Each prints what it found, writes clips, or trains.
    is_printed = re.search(r"\b8\d\.0\b", capsys.readouterr().out)
    assert is_printed or any(Path("clips").glob("*.mp4")) or names.get("moments") or names["terms"]
