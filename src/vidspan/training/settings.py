"""The `data` and `train` sections of a recipe. A model's folder has its `model` and `loss`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from vidspan.core.settings import Settings, Share
from vidspan.datasets.layouts import Layout

_Absolute = Annotated[str, AfterValidator(lambda path: str(Path(path).expanduser().resolve()))]
_Stride = Annotated[int, Field(ge=2)]


class DataSettings(Layout):
    root: _Absolute  # the folder of the features
    annotations: _Absolute | None = None  # the folder of the next four files, if not the root
    train: str
    validation: str | None = None
    test: str | None = None
    splits: str | None = None  # JSON that divides `train`: category, then "train" or "val", ids
    test_every: _Stride | None = None  # or take every nth video of `train`, by id, for testing
    hold_out: _Stride | None = None  # validate on every nth training video, and score no test
    fold: NonNegativeInt = 0  # the first video that is held out
    per_category: bool = False  # a model for each category
    categories: tuple[str, ...] = ()  # only these
    skip_faulty: bool = False  # leave out videos whose features cannot be used
    limit: PositiveInt | None = None  # only the first queries of each split, for a trial
    dataset: str | None = None  # with `layout`, chooses defaults from datasets/layouts.toml
    layout: str | None = None

    def features(self) -> Layout:
        return Layout(**self.model_dump(include=set(Layout.model_fields)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(given is not None for given in (self.test, self.splits, self.test_every)) > 1:
            raise ValueError("set only one of test, splits and test_every, and the others to none")
        if self.hold_out and self.fold >= self.hold_out:
            raise ValueError("fold must be less than hold_out")
        return self


class TrainSettings(Settings):
    epochs: PositiveInt
    batch_size: PositiveInt  # over all devices
    optimiser: Literal["adam", "adamw"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 1e-4
    schedule: Literal["constant", "cosine"] = "constant"  # cosine warms up over the first 5%
    clip_norm: PositiveFloat = 1.0
    time_warp: Share = 0.0  # the standard deviation of the logarithm of `warp_time`'s powers
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    start_from: _Absolute | None = None  # a run whose weights to start from
    choose_epoch: Literal["last", "validation", "test"] = "last"
    score_every: PositiveInt = 1  # epochs
    pictures: NonNegativeInt = 3  # the number of scored queries to draw
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "32-true"
    compile: bool = False  # on CUDA only
    accelerator: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    devices: PositiveInt = 1  # on each machine
    machines: PositiveInt = 1
    workers: NonNegativeInt = 0  # processes that read features, for each device
    save_seconds: NonNegativeFloat = 60.0  # the least time between saves for resuming
