"""Sampling against exact arithmetic, its distribution, its longest rows, and its arguments."""

import numpy as np
import pytest
import tamis
from numpy.testing import assert_allclose, assert_array_equal
from plain import kept_weights, softmax


def assert_within_tolerance(drawn, logits, uniform, top_p=1, **rules):
    order, weights = kept_weights(logits, **rules)
    running, count = np.concatenate([[0], weights.cumsum()]), int(drawn.count)
    assert (
        running[count - 1] - 2e-5 * running[-1]
        < top_p * running[-1]
        <= running[count] + 2e-5 * running[-1]
    )
    (rank,), kept = np.flatnonzero(order[:count] == drawn.indices), running[count]
    assert running[rank] / kept - 2e-5 <= uniform <= running[rank + 1] / kept + 2e-5
    assert_allclose(drawn.probabilities, weights[rank] / kept, 2e-5, 1e-7)


@pytest.mark.parametrize("spread", [0.5, 3, 20])
@pytest.mark.parametrize(
    "rules", [{"top_p": 0.9}, {"k": 50, "top_p": 0.5}, {"k": 30000, "temperature": 1.7}], ids=str
)
def test_a_whole_vocabulary_is_as_exact_as_stated(device, rng, spread, rules):
    logits, uniform = rng.normal(10, spread, 151_936).astype("f"), rng.random((), "f")
    assert_within_tolerance(
        tamis.sample(logits, uniform, device=device, **rules), logits, uniform, **rules
    )


@pytest.mark.parametrize("k", [None, 50, 5_000_000])
@pytest.mark.parametrize("rest", [0, -27.7], ids=["ties", "rounded_away"])
def test_a_large_call_on_2_to_the_24_ties(device, rest, k):
    logits = np.full(2**24, rest, "f")
    logits[12345] = 0
    drawn = tamis.sample(logits, 0.75, k=k, top_p=0.5 if rest == 0 else 1, device=device)
    count = k or 2**24
    if rest == 0:
        assert (drawn.indices, drawn.count) == (count * 3 // 8, count // 2)
    else:
        assert (drawn.indices, drawn.count) == (12345, count)
        assert_allclose(drawn.probabilities, 1 / (1 + count * np.exp(rest)), 2e-5)


def test_draws_follow_the_exact_distribution(rng):
    logits, draws = rng.normal(0, 1.5, 200).astype("f"), 100_000
    order, weights = kept_weights(logits, temperature=0.9, top_p=0.95)
    drawn = tamis.sample(np.broadcast_to(logits, (draws, 200)), seed=1, temperature=0.9, top_p=0.95)
    seen, expected = (
        np.bincount(drawn.indices, minlength=200)[order],
        draws * weights / weights.sum(),
    )
    assert seen.sum() == draws
    freedom = len(order) - 1
    assert abs(((seen - expected) ** 2 / expected).sum() - freedom) < 3.5 * (2 * freedom) ** 0.5


def test_random_numbers_come_from_a_seed_or_a_generator(rng):
    logits = np.zeros((50, 1000), "f")
    wanted = tamis.sample(logits, np.random.default_rng(4).random(50, "f")).indices
    assert_array_equal(tamis.sample(logits, seed=4).indices, wanted)
    generator = np.random.default_rng(4)
    assert_array_equal(tamis.sample(logits, generator).indices, wanted)
    assert (tamis.sample(logits, seed=generator).indices != wanted).any()
    assert (tamis.sample(logits).indices != tamis.sample(logits).indices).any()


def test_ordinary_input():
    assert tamis.sample([0.1, 2.2, 0.3], 0.99, top_p=0.8).indices == 2
    assert tamis.sample(np.array([[0.1, 2.2, 0.3]]), [0.99], bias=[0, 0, -np.inf]).indices == [0]
    assert_allclose(
        tamis.topk([0.1, 2.2, 0.3], 1, probabilities="row").probabilities,
        softmax(np.array([0.1, 2.2, 0.3]))[1],
        2e-5,
    )


def test_a_row_with_no_token_gathers_zeros(device):
    logits = tamis.to_device(np.float32([[np.nan, -np.inf], [-np.inf, 1]]), device)
    assert tamis.gather([5, 6], tamis.sample(logits).indices).numpy().tolist() == [0, 6]


def test_probabilities_leave_out_what_takes_no_part(device):
    x = np.float32([[np.nan, 0, 0, -np.inf, 0, 9], [np.inf, 1, np.inf, 0, 0, 0]])
    best = tamis.topk(x, 3, probabilities="row", valid_count=[5, 6], device=device)
    assert_allclose(best.probabilities, [[0, 1 / 3, 1 / 3], [0.5, 0.5, 0]], 1e-6)
    for probabilities, wanted in ("row", 1 / (1 + 3 * np.exp(-9))), ("kept", 1):
        best = tamis.topk(x[0], 2, probabilities=probabilities, threshold=0, device=device)
        assert_allclose(best.probabilities, [wanted, 0], 1e-6)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"temperature": -1}, "temperature is -1"),
        ({"top_p": np.nan}, "top_p is NaN"),
        ({"min_p": 2}, "min_p is 2"),
        ({"k": 0}, "k is 0"),
        ({"uniform": [0.5]}, "uniform has shape"),
        ({"uniform": [0.5, 0.5], "seed": 1}, "both"),
        ({"bias": np.ones(9, bool)}, "for a mask"),
        ({"uniform": np.random.RandomState(1)}, "default_rng"),
        ({"seed": -1}, "seed is -1"),
        ({"settings": [1, 1]}, "settings has shape"),
        ({"bias": np.zeros((2, 8))}, "bias has shape"),
        ({"logits": np.zeros((2, 0))}, "logits has shape"),
        ({"logits": 1.0}, "logits has shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_refused_by_name(keywords, cause):
    with pytest.raises(tamis.InvalidError, match=cause):
        tamis.sample(**{"logits": np.zeros((2, 9), "f")} | keywords)


def test_probabilities_need_the_largest_of_narrow_floats():
    with pytest.raises(tamis.InvalidError, match="needs largest"):
        tamis.topk(np.zeros(4, "f"), 1, largest=False, probabilities="row")
    with pytest.raises(tamis.InvalidError, match="with probabilities, x"):
        tamis.topk(np.zeros(4, "i4"), 1, probabilities="row")
