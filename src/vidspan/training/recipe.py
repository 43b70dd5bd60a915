"""Recipes: all the settings of a run, from a file and command-line overrides."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.settings import Settings
from vidspan.core.text import read_text
from vidspan.datasets.features.layouts import known_layout
from vidspan.models.temporal_head.settings import TemporalHeadSettings
from vidspan.training.settings import DataSettings, FootageSettings, ScorerSettings, TrainSettings

FORMAT_VERSION = 1
_SHIPPED = Path(__file__).with_name("recipes")
_NETWORK_SECTIONS = ("model", "cues", "loss", "data", "train")
_SECTIONS = (*_NETWORK_SECTIONS, "scorer")
_Tables = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    architecture: str
    model: Settings
    loss: Settings
    data: DataSettings | FootageSettings
    train: TrainSettings
    cues: TemporalHeadSettings | None = None  # the temporal head, for raw video

    def to_json(self) -> _Tables:
        sections = {name: getattr(self, name) for name in _NETWORK_SECTIONS}
        tables = {name: part.model_dump(mode="json") for name, part in sections.items() if part}
        return tables | {"model": {"name": self.architecture} | tables["model"]}

    def save(self, path: Path) -> None:
        write_versioned(path, FORMAT_VERSION, self.to_json())


@dataclass(frozen=True)
class ScorerRecipe:
    scorer: ScorerSettings
    data: FootageSettings

    def save(self, path: Path) -> None:
        tables = {name: part.model_dump(mode="json") for name, part in vars(self).items()}
        write_versioned(path, FORMAT_VERSION, tables)


def shipped_recipes() -> dict[str, str]:
    """Maps each shipped recipe's name to its description."""
    return {path.stem: _read(path)["description"] for path in sorted(_SHIPPED.glob("*.toml"))}


def ablations(name: str) -> dict[str, list[str]]:
    """The named sets of changes that a recipe offers."""
    return {key: str(text).split() for key, text in _tables(name).get("ablations", {}).items()}


def load_scorer_recipe(name: str, changes: Sequence[str] = ()) -> ScorerRecipe | None:
    """As `load_recipe`. None if the recipe is for a network."""
    if "scorer" not in (tables := _tables(name)):
        return None
    tables = _merge(tables, _parse_changes(changes))
    if others := sorted(set(tables) & set(_NETWORK_SECTIONS) - {"data"}):
        raise VidspanError(f"A scorer has no {others[0]} settings. Its own are scorer and data.")
    data = FootageSettings.parse(tables.get("data", {}), "data")
    return ScorerRecipe(ScorerSettings.parse(tables["scorer"], "scorer"), data)


def load_recipe(name: str, changes: Sequence[str] = ()) -> Recipe:
    """Loads a shipped recipe, a TOML file or a run's recipe.json, with `key=value` changes."""
    from vidspan.models.checkpoints.architectures import architecture  # imports torch

    tables, changed = _tables(name), _parse_changes(changes)
    if "hold_out" in changed.get("data", {}):  # even as none, it takes the place of the folds
        tables.get("data", {}).pop("folds", None)
    size = _merge(tables, changed).get("model", {}).get("size", "paper")
    if size not in ("paper", "small") or (size == "small" and "small" not in tables):
        raise VidspanError(f"model.size is {excerpt(size)}, and {name} has no such size.")
    tables = _merge(_merge(tables, tables["small"] if size == "small" else {}), changed)
    if "scorer" in tables:
        raise VidspanError(f"{name} has scorer settings. Fit one with `vidspan train scorer`.")
    model, head, loss, data, train = (dict(tables.get(part, {})) for part in _NETWORK_SECTIONS)
    model.pop("size", None)
    kind = architecture(model_name := model.pop("name", None))
    is_raw = "cues" in tables
    if data.get("layout") and not is_raw:
        data = known_layout(str(data["layout"]), str(data.get("dataset"))) | data
    recipe = Recipe(
        model_name,
        kind.settings.parse(model, "model"),
        kind.loss_settings.parse(loss, "loss"),
        (FootageSettings if is_raw else DataSettings).parse(data, "data"),
        TrainSettings.parse(train, "train"),
        TemporalHeadSettings.parse(head, "cues") if is_raw else None,
    )
    tokens = 1 + (recipe.cues.words if recipe.cues else 0)  # the sentence, and its words
    if getattr(recipe.model, "max_tokens", tokens) < tokens:
        raise VidspanError(f"cues.words is {tokens - 1}, which needs model.max_tokens={tokens}.")
    return recipe


def _tables(name: str, folder: Path = Path(), visited: tuple[Path, ...] = ()) -> _Tables:
    """A recipe's tables, merged over those of the recipes that it extends."""
    is_file = name.lower().endswith((".toml", ".json"))
    path = folder / name if is_file else _SHIPPED / f"{name}.toml"
    if not is_file and path not in set(_SHIPPED.rglob("*.toml")):
        near = get_close_matches(name, shipped_recipes(), 1)
        remedy = f"Try {near[0]}" if near else "Give a .toml file"
        raise VidspanError(f"There is no recipe {excerpt(name)}. {remedy}, or see --list.")
    if path.resolve() in visited:
        raise VidspanError(f"{path}: the recipe extends itself.")
    child, tables = _read(path), _Tables()
    bases = child.pop("extends", [])
    for base in bases if isinstance(bases, list) else [bases]:
        parent = "scorer" if base == "ranker" else str(base)  # see `_ranker_as_scorer`
        tables = _merge(tables, _tables(parent, path.parent, (*visited, path.resolve())))
    return _merge(tables, child)


def _read(path: Path) -> _Tables:
    if path.suffix.lower() == ".json":
        tables = read_versioned(path, FORMAT_VERSION)
    else:
        try:
            tables = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise VidspanError(f"{path}: not valid TOML ({error}).") from None
        if tables.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise VidspanError(f"{path}: this vidspan reads recipes of version {FORMAT_VERSION}.")
    if isinstance(tables.get("ranker"), dict):
        tables = _ranker_as_scorer(tables)
    known = (*_SECTIONS, "small", "ablations")
    for key, value in tables.items():
        if key not in ("description", "extends") and not (key in known and isinstance(value, dict)):
            raise VidspanError(
                f"{path}: {excerpt(key)} is not one of the tables {', '.join(known)}."
            )
    for key, value in tables.get("small", {}).items():
        if key not in _SECTIONS or not isinstance(value, dict):
            raise VidspanError(
                f"{path}: small.{key} is not one of the tables {', '.join(_SECTIONS)}."
            )
    return tables


def _ranker_as_scorer(tables: _Tables) -> _Tables:
    """Migrates a stored recipe for a ranker to one that fits a scorer to the same labels."""
    ranker = tables.pop("ranker")
    kept = {"scorer": "folds", "data": "answered"}
    moved = {part: {key: ranker[key]} if key in ranker else {} for part, key in kept.items()}
    return _merge(tables, moved)


def _parse_changes(changes: Sequence[str]) -> _Tables:
    tables: _Tables = {}
    for change in changes:
        key, equals, text = change.partition("=")
        section, _, setting = key.partition(".")
        if not (equals and setting and section in _SECTIONS):
            raise VidspanError(
                f"{excerpt(change)} is not a setting. Write SECTION.NAME=VALUE, as in "
                f"train.epochs=2. The sections are {', '.join(_SECTIONS)}."
            )
        nested = _parse_value(text)
        for name in reversed(key.split(".")):
            nested = {name: nested}
        tables = _merge(tables, nested)
    return tables


def _parse_value(text: str) -> Any:
    """Parses only none and lists. Pydantic parses the rest, so a folder named 1e3 stays text."""
    if text.lower() in ("none", "null"):
        return None
    if not (text.startswith("[") and text.endswith("]")):
        return text
    try:
        return json.loads(text)
    except ValueError:  # a shell has stripped the quotes
        return [item.strip() for item in text[1:-1].split(",")]


def _merge(base: _Tables, over: _Tables) -> _Tables:
    nested = {
        key: _merge(base[key], value)
        for key, value in over.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | over | nested
