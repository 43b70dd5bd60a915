"""`vidspan train`."""

from collections.abc import Iterator
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.tables import report_table, search_tables, study_table
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.progress import stderr_progress


def _list_recipes(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from vidspan.api.training import shipped_recipes

        recipes = shipped_recipes()
        for name, description in recipes.items():
            print(f"{name:{max(map(len, recipes))}}  {description}")
        context.exit()


@click.command()
@click.argument("recipe")
@click.argument("changes", metavar="[KEY=VALUE]...", nargs=-1)
@click.option(
    "--out", type=options.PATH, required=True, metavar="RUN", help="A new folder for the run."
)
@click.option("--resume", is_flag=True, help="Resume the run in that folder.")
@click.option("--seeds", metavar="0,1,2", help="Run once with each seed.")
@click.option(
    "--vary",
    "variations",
    multiple=True,
    help="Also run an ablation, 'all' of them, or 'KEY=VALUE ...'. Repeatable.",
)
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_recipes,
    help="List the recipes.",
)
@options.device
def train(seeds: str | None, **settings: Any) -> None:
    """Train a model on your videos or on a benchmark's features, and score it.

    RECIPE is a recipe's name or its file. Each KEY=VALUE changes one of its settings, as in
    data.videos=DIR or train.epochs=5.
    """
    numbers = [] if seeds is None else seeds.replace(",", " ").split()
    if seeds is not None and not (numbers and all(map(str.isdecimal, numbers))):
        raise VidspanError(f"--seeds is {excerpt(seeds)}. Give whole numbers, as in 0,1,2.")
    from vidspan.api import training

    result = training.train(seeds=list(map(int, numbers)), progress=stderr_progress(), **settings)
    if result is not None:
        describe = (
            _of_study if "tables" in result else _of_scorer if "out_of_fold" in result else _of_run
        )
        print("\n\n".join(describe(result)))


def _of_run(metrics: dict[str, Any]) -> Iterator[str]:
    comparison = metrics.get("against_default")
    if not (metrics["last"] or comparison):
        yield "Trained. There is no validation or test split to score."
    for split, report in metrics["last"].items():
        yield f"The {split} split, last epoch\n{report_table(report)}"
    if comparison:
        if comparison["rows"]:
            yield f"Against the default, on held-out labels\n{study_table(comparison['rows'])}"
        verdict = comparison["verdict"]  # a run of an earlier release has no advice
        advice = comparison.get("advice", f"The verdict is: {verdict}.")
        yield advice + " Give its folder to --model." * (verdict == "better")
    if choice := metrics.get("choice"):
        for split, report in metrics["chosen"].items():
            yield f"The {split} split, epoch chosen on {choice['on']}\n{report_table(report)}"
        yield (
            f"Choosing on the {choice['on']} split inflates its scores: blind guesses, chosen in "
            f"the same way, get {choice['by']} {choice['blind']:.2f}."
        )


def _of_scorer(metrics: dict[str, Any]) -> Iterator[str]:
    best = metrics["best_proposal"]
    yield "These figures are out of fold."
    yield from search_tables(metrics["out_of_fold"], difference=None)
    yield f"Some proposal is right for {best['right']}% of the queries that have an answer."
    yield "The folder is the default model with this scorer. Give it to --model."


def _of_study(study: dict[str, Any]) -> Iterator[str]:
    for table in study["tables"]:
        epoch = "last epoch" if table["epoch"] == "last" else f"epoch {table['epoch']}"
        yield f"The {table['split']} split, {epoch}\n{study_table(table['rows'])}"
    yield (
        f"Mean ± standard deviation over seeds {', '.join(map(str, study['seeds']))}. A difference "
        "from the base has its paired 95% interval over videos."
    )
