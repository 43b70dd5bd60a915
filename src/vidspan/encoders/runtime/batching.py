"""Batches of token sequences that need no padding, so that no sentence affects another."""

from collections import defaultdict
from collections.abc import Sequence


def unpadded_batches(sequences: Sequence[Sequence[int]], size: int) -> list[list[int]]:
    """Groups the sequences' indices by length."""
    groups = defaultdict(list)
    for number, tokens in enumerate(sequences):
        groups[len(tokens)].append(number)
    return [group[n : n + size] for group in groups.values() for n in range(0, len(group), size)]
