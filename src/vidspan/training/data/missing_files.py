"""Names all that a benchmark's folder lacks, and where it is published, before any is read."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.datasets.features.layouts import OWN_LAYOUTS
from vidspan.training.data.splits import annotation_files, uses_umt_split
from vidspan.training.settings import DataSettings

_SOURCES = Path(__file__).with_name("sources.toml")


def check_present(data: DataSettings) -> None:
    root, sources = Path(data.root), tomllib.loads(_SOURCES.read_text("utf-8"))
    missing: dict[str | None, list[Path]] = {}  # by source
    for path in _missing_annotations(data):
        missing.setdefault(sources["annotations"].get(data.dataset), []).append(path)
    for path in data.features().fixed_paths(root):
        if not path.exists():
            own = (url for start, url in sources["others"].items() if path.name.startswith(start))
            missing.setdefault(next(own, sources["features"].get(data.layout)), []).append(path)
    if root.is_dir() and not missing:
        return
    listed = "; ".join(
        ", ".join(str(p.relative_to(root) if p.is_relative_to(root) else p) for p in paths)
        + (f" (from {source})" if source else "")
        for source, paths in missing.items()
    )
    if root.is_dir():
        problem = f"{root} lacks {listed}."
    else:
        problem = f"data.root: there is no folder {root}." + bool(listed) * f" It needs {listed}."
    raise VidspanError(f"{problem} See docs/guides/benchmarks.md.")


def _missing_annotations(data: DataSettings) -> Iterator[Path]:
    folder, files = data.annotation_folder, annotation_files(data)
    needed = [path for split, path in files.items() if split != "test"]
    if data.splits and not uses_umt_split(data):
        needed.append(folder / data.splits)
    yield from (path for path in needed if not path.exists())
    lacks_durations = data.dataset == "charades" and data.train.endswith(".txt")
    lacks_durations &= data.layout not in OWN_LAYOUTS  # whose files have them
    if lacks_durations and not any(folder.glob("Charades_v1_*.csv")):
        yield from (folder / f"Charades_v1_{split}.csv" for split in ("train", "test"))
