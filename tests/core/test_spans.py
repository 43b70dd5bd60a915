import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidspan.core.spans import as_spans, between, iou, mean_over, nms, pairwise_iou, soft_nms

whole_spans = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted)
scored_spans = st.lists(st.tuples(whole_spans, st.floats(0.01, 1)), min_size=1, max_size=12)


@given(whole_spans, whole_spans)
def test_iou_is_the_share_of_common_seconds(first, second):
    one, other = set(range(*first)), set(range(*second))
    expected = len(one & other) / len(one | other) if one | other else 0
    assert iou(np.array(first), np.array(second)) == pytest.approx(expected)


@given(whole_spans, whole_spans, st.floats(0.01, 100), st.floats(0, 1000))
def test_iou_does_not_depend_on_order_unit_or_origin(first, second, scale, shift):
    first, second = np.array(first), np.array(second)
    moved = iou(second * scale + shift, first * scale + shift)
    assert moved == pytest.approx(iou(first, second), abs=1e-9)


@given(scored_spans, st.floats(0, 0.99))
def test_nms_drops_exactly_what_a_better_kept_span_overlaps(scored, limit):
    spans, scores = as_spans([span for span, _ in scored]), np.array([s for _, s in scored])
    kept = nms(spans, scores, limit)
    overlaps = pairwise_iou(spans, spans)
    assert (np.diff(scores[kept]) <= 0).all()
    assert (np.triu(overlaps[np.ix_(kept, kept)], 1) <= limit).all()
    for dropped in set(range(len(spans))) - set(kept):
        assert ((overlaps[dropped, kept] > limit) & (scores[kept] >= scores[dropped])).any()


def test_soft_nms_demotes_a_near_duplicate_but_keeps_it():
    spans = as_spans([[0, 10], [0, 9], [20, 30], [40, 50]])
    # The second falls to 0.8 * exp(-0.81 / 0.5) = 0.158.
    assert soft_nms(spans, np.array([0.9, 0.8, 0.16, 0.15]), 0.5).tolist() == [0, 2, 1, 3]


@given(st.lists(st.tuples(st.integers(1, 5), st.floats(-9, 9)), min_size=1, max_size=8), st.data())
def test_mean_over_is_the_mean_of_the_seconds_covered(clips, data):
    lengths, values = map(np.array, zip(*clips, strict=True))
    each_second = values.repeat(lengths)
    start = data.draw(st.integers(0, len(each_second) - 1))
    end = data.draw(st.integers(start + 1, len(each_second) + 3))
    mean = mean_over(as_spans([start, end]), np.append(0.0, lengths.cumsum()), values)
    assert mean == pytest.approx([each_second[start:end].mean()], abs=1e-9)


def test_mean_over_extends_the_ends_of_the_curve():
    spans = between(np.array([0.0, 1, 3, 9]))
    assert mean_over(spans, np.array([1.0, 2, 3]), np.array([4.0, 6])).tolist() == [4, 5, 6]
