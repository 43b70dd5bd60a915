"""Compares the wanted and the excluded description on a moment itself, for `--not`."""

from vidspan.core.spans import Floats, Indices
from vidspan.models.auto.evidence import evidence_for
from vidspan.models.auto.matches import Matches


def exclusion_evidence(
    spans: Floats, tracks: Indices, wanted: Matches, excluded: Matches
) -> dict[str, Floats]:
    """The excluded description's evidence for each span, and the wanted one's beside it."""
    ours = evidence_for(spans, tracks, wanted)
    return evidence_for(spans, tracks, excluded) | {f"wanted.{n}": v for n, v in ours.items()}
