"""The samples are as their releases wrote them."""

import hashlib
from pathlib import Path

import pytest

DIGESTS = {
    "d05915d": "4a81dfea051c378416ac25cf9628b96b8d92113171384eda52bf3ae3d4d39ed3",
    "bf5835a": "8281680ed1d85aeb94024f1afe8818c82e01fd916f7c04afadcc0a0ac6bea8bd",
}


@pytest.mark.parametrize("release", DIGESTS)
def test_the_samples_are_unaltered(release):
    folder, digest = Path(__file__).with_name(release), hashlib.sha256()
    for name in sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*")):
        if (folder / name).is_file():
            digest.update(name.encode() + (folder / name).read_bytes())
    assert digest.hexdigest() == DIGESTS[release]
