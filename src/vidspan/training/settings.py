"""The `data` and `train` sections of a recipe. `model` and `loss` are in each model's package."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from vidspan.core.quality import Quality
from vidspan.core.settings import Settings, Share
from vidspan.datasets.features.layouts import GLOVE_SUFFIXES, OWN_LAYOUTS, Layout, is_per_query
from vidspan.models.checkpoints.config import (
    CONFIG,
    DEFAULT_MODEL,
    SHIPPED_MODELS,
    SHIPPED_NETWORKS,
)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())


def _model(name: str) -> str:
    if name == DEFAULT_MODEL and not Path(name, CONFIG).is_file():
        raise ValueError(f"{name} is not a network. Give {' or '.join(SHIPPED_NETWORKS)}")
    return name if name in SHIPPED_MODELS and not Path(name, CONFIG).is_file() else _absolute(name)


def _as_list(given: object) -> object:
    return [] if given is None else [given] if isinstance(given, str) else given


_Absolute = Annotated[str, AfterValidator(_absolute)]
_Stride = Annotated[int, Field(ge=2)]


class DataSettings(Layout):
    root: _Absolute  # the folder of the features
    annotations: _Absolute | None = None  # the folder of the next five files, if not the root
    train: str
    validation: str | None = None
    test: str | None = None
    auxiliary: str | None = None  # more queries, of which those on training videos are used
    splits: str | None = None  # JSON that divides `train`: category, then "train" or "val", ids
    test_every: _Stride | None = None  # or take every nth video of `train`, by id, for testing
    hold_out: _Stride | None = None  # validate on every nth training video, and score no test
    fold: NonNegativeInt = 0  # the first video that is held out
    per_category: bool = False  # a model for each category
    categories: tuple[str, ...] = ()  # only these
    skip_faulty: bool = False  # leave out videos whose features cannot be used
    limit: PositiveInt | None = None  # only the first queries of each split, for a trial
    dataset: str | None = None  # with `layout`, chooses defaults from layouts.toml
    layout: str | None = None
    encoder: str | None = None  # these two are for the layouts of vidspan's own features
    quality: Quality | None = None

    @property
    def annotation_folder(self) -> Path:
        return Path(self.annotations or self.root)

    def features(self) -> Layout:
        return Layout(**self.model_dump(include=set(Layout.model_fields)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(given is not None for given in (self.test, self.splits, self.test_every)) > 1:
            raise ValueError("set only one of test, splits and test_every, and the others to none")
        _check_fold(self.hold_out, self.fold)
        if self.layout not in OWN_LAYOUTS:
            if self.encoder or self.quality:
                raise ValueError("encoder and quality need layout=videos or layout=extracted")
        elif self.video != ("{video}",) or self.audio or self.skip_faulty:
            raise ValueError(f"layout={self.layout} has no use for video, audio or skip_faulty")
        elif not self.text or is_per_query(self.text) or self.text.endswith(GLOVE_SUFFIXES):
            raise ValueError(f"with layout={self.layout}, text must name a transformers model")
        elif self.quality and self.layout != "videos":
            raise ValueError("quality is for layout=videos. Give it to `vidspan extract`")
        return self


class LookalikeSettings(Settings):
    """The share of remixes of each kind in `augment/lookalikes.py`."""

    neighbours: Share = 0.0
    one_topic: Share = 0.0
    own_span: Share = 0.0
    stills: Share = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(self.model_dump().values()) > 1 + 1e-9:
            raise ValueError("the shares must add up to 1 or less")
        return self


class FootageSettings(Settings):
    """The `data` section for raw video, used by recipes with a temporal head (`cues`)."""

    videos: _Absolute | None = None  # a folder; labels with absolute paths need none
    features: _Absolute | None = None  # or one that `vidspan extract` wrote
    labels: Annotated[tuple[_Absolute, ...], BeforeValidator(_as_list)] = ()
    speech: bool = False  # in place of labels, learn from what is said
    transcriber: str | None = None  # a Whisper model, for videos without subtitles
    encoder: str | None = None
    sound: str | None = None  # an audio model
    quality: Quality | None = None  # the best that is stored, as in `find`
    hold_out: _Stride | None = 5  # validate on every nth video
    fold: NonNegativeInt = 0  # the first video that is held out
    folds: _Stride | None = None  # or cross-validate, and then train on all videos
    complete: bool = True  # whether the labels have every occurrence in their videos
    remix: Share = 0.0  # the share of queries whose video is spliced from labelled moments
    lookalikes: LookalikeSettings = LookalikeSettings()
    absent: Annotated[float, Field(ge=0, le=0.9)] = 0.2  # the share of queries with no answer
    answered: Share = 0.92  # the share of answerable held-out queries that pass min-score
    limit: PositiveInt | None = None  # only the first queries, for a trial

    @model_validator(mode="before")
    @classmethod
    def _one_way_to_validate(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("hold_out") or int(given.get("fold", 0)):
            return given | {"folds": None}
        return given | {"hold_out": None} if given.get("folds") else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.speech and (self.labels or self.features or not self.videos):
            raise ValueError(
                "to learn from speech, set data.videos=FOLDER, and no labels or features"
            )
        if self.videos and self.features:
            raise ValueError("set either data.videos=FOLDER or data.features=FOLDER")
        if not (self.speech or self.labels):
            raise ValueError("there are no labels. Add data.labels=FILE")
        if self.transcriber and not self.speech:
            raise ValueError("a transcriber is only used to learn from speech")
        _check_fold(self.hold_out, self.fold)
        return self


def _check_fold(hold_out: int | None, fold: int) -> None:
    if hold_out and fold >= hold_out:
        raise ValueError("fold must be less than hold_out")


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
    start_from: Annotated[str, AfterValidator(_model)] | None = None  # a run, or a shipped model
    keep_default: bool = False  # whether it only proposes, for the default model's scorer
    choose_epoch: Literal["last", "validation", "test"] = "last"
    score_every: PositiveInt = 1  # epochs
    pictures: NonNegativeInt = 3  # the number of scored queries to plot
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "32-true"
    compile: bool = False  # on CUDA only
    accelerator: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    devices: PositiveInt = 1  # on each machine
    machines: PositiveInt = 1
    workers: NonNegativeInt = 0  # processes that read features, for each device
    save_seconds: NonNegativeFloat = 60.0  # the least time between saves for resuming


EvidenceGroup = Literal[
    "similarity", "contrast", "network", "sentence", "chance", "camera", "track", "kind"
]


class ScorerSettings(Settings):
    # Annotation files that teach the length which a sentence suggests. The default is as shipped.
    sentences: Annotated[tuple[_Absolute, ...], BeforeValidator(_as_list)] = ()
    without: Annotated[tuple[EvidenceGroup, ...], BeforeValidator(_as_list)] = ()
    # What proposes. A run of `finetune` is trained again for each fold, without its scenes.
    network: Annotated[str, AfterValidator(_model)] = SHIPPED_NETWORKS[0]
    exclusions: bool = False  # whether to fit what `--not` compares by, or keep it as shipped
    feedback: bool = False  # likewise, what a user's verdicts count for
    folds: Annotated[int, Field(ge=2)] = 5  # of the scenes; each is held out in turn
    # Labels that were generated, or made by a model. They set no calibration and no threshold.
    weak_labels: Annotated[tuple[_Absolute, ...], BeforeValidator(_as_list)] = ()
    weak: NonNegativeFloat = 0.25  # their weight, except in where a moment lies
    elsewhere: NonNegativeFloat = 0.25  # the weight of a query that is asked of another video
    variants: NonNegativeFloat = 0.5  # likewise, of an excerpt or a loop of its own video
    # So many labels, video by video, teach what a verifier's answers mean. 0 keeps it as shipped.
    reviewed: NonNegativeInt = 0
    verify: str = "auto"  # that verifier, as in `find`
    verify_model: str | None = None
    units: PositiveInt = 48
    members: PositiveInt = 3  # perceptrons that are averaged
    epochs: PositiveInt = 10
    seed: NonNegativeInt = 0
