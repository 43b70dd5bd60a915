"""The other tests here leave out no flag and no route, and the samples are as they were."""

import ast
import hashlib
from pathlib import Path

from release.samples import SAMPLES
from release.surface import FLAGS, ROUTES, parts


def nodes():
    for file in Path(__file__).parent.glob("*.py"):
        yield from ast.walk(ast.parse(file.read_text("utf-8")))


def test_every_flag_and_route_has_a_test():
    claimed = set()
    for node in nodes():
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            for decorator in node.decorator_list:
                if ast.unparse(decorator).startswith("covers("):
                    claimed |= parts(*map(ast.literal_eval, decorator.args))
    assert claimed == set().union(*(parts(*entry) for entry in (FLAGS | ROUTES).items()))


def test_the_samples_are_unaltered():
    digest = hashlib.sha256()
    for name in sorted(file.relative_to(SAMPLES).as_posix() for file in SAMPLES.rglob("*")):
        if (SAMPLES / name).is_file():
            digest.update(name.encode() + (SAMPLES / name).read_bytes())
    assert digest.hexdigest() == "4a81dfea051c378416ac25cf9628b96b8d92113171384eda52bf3ae3d4d39ed3"
