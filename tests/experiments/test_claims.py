import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from holotype.experiments.claims import Claim, Figure, Gap, Measure, Reading, Verdict, judge, wider

A, B, C, D = (Figure(row, "column") for row in "ABCD")
NOISE = np.random.default_rng(0).normal(0, 10, (4, 100))
NOISE -= NOISE.mean(1, keepdims=True)


def verdict(readings, *gaps):
    return judge(Claim("text", gaps or [Gap([A], [B])]), readings).verdict


def scores(first, second, rooms=(0, 0), models="ab"):
    """Independent, so their gap is known to within about 2.8 points."""
    return {
        A: Reading(first + NOISE[0], models[0], rooms[0]),
        B: Reading(second + NOISE[1], models[1], rooms[1]),
    }


@pytest.mark.parametrize(
    ("first", "rooms", "expected"),
    [
        (60, (0, 0), Verdict.HELD),
        (40, (0, 0), Verdict.NOT_HELD),
        (51, (0, 0), Verdict.UNDECIDED),
        (60, (0, 9), Verdict.UNDECIDED),
        (60, (9, 0), Verdict.HELD),
        (40, (9, 0), Verdict.UNDECIDED),
        (40, (0, 9), Verdict.NOT_HELD),
    ],
)
def test_a_gap_must_exceed_chance_and_the_trailing_rows_room(first, rooms, expected):
    assert verdict(scores(first, 50, rooms)) is expected


def test_scores_on_the_same_episodes_are_paired():
    readings = {A: Reading(51 + NOISE[0], "a"), B: Reading(50 + NOISE[0], "b")}
    assert verdict(readings) is Verdict.HELD


def test_scores_on_fewer_episodes_are_not():
    readings = {A: Reading(51 + NOISE[0, :50], "a"), B: Reading(50 + NOISE[0], "b")}
    assert verdict(readings) is Verdict.UNDECIDED


def test_one_model_under_two_conditions_needs_no_room_unless_a_size_is_claimed():
    readings = scores(70, 50, rooms=(20, 20), models="aa")
    assert verdict(readings) is Verdict.HELD
    assert verdict(readings, Gap([A], [B], by=10)) is Verdict.UNDECIDED


def test_a_gap_between_one_models_gaps_is_about_their_size_and_needs_room():
    def readings(room):
        values = zip((A, B, C, D), (70, 50, 80, 75), NOISE, strict=True)
        return {figure: Reading(value + noise, "a", room) for figure, value, noise in values}

    assert verdict(readings(0), wider((A, B), (C, D))) is Verdict.HELD
    assert verdict(readings(10), wider((A, B), (C, D))) is Verdict.UNDECIDED


def test_a_loss_has_room_to_fall():
    high, low = Figure("A", "column", Measure.LOSS), Figure("B", "column", Measure.LOSS)
    readings = {high: Reading(np.full(3, 1.0), "a", -0.2), low: Reading(np.full(5, 0.5), "b", -0.5)}
    assert verdict(readings, Gap([high], [low])) is Verdict.HELD
    readings[high] = Reading(np.full(3, 1.0), "a", -0.6)
    assert verdict(readings, Gap([high], [low])) is Verdict.UNDECIDED


def test_a_missing_figure_leaves_a_claim_open_unless_the_rest_refutes_it():
    gaps = Gap([A], [B]), Gap([A], [C])
    assert verdict(scores(60, 50), *gaps) is Verdict.UNDECIDED
    assert verdict(scores(40, 50), *gaps) is Verdict.NOT_HELD


def test_a_gap_between_gaps():
    values = zip((A, B, C, D), (80, 50, 90, 85), NOISE, strict=True)
    readings = {figure: Reading(value + noise, figure.row) for figure, value, noise in values}
    assert verdict(readings, wider((A, B), (C, D))) is Verdict.HELD
    assert verdict(readings, wider((C, D), (A, B))) is Verdict.NOT_HELD


@given(st.integers(0, 100), st.integers(0, 100), st.tuples(st.integers(0, 30), st.integers(0, 30)))
def test_the_rule_favours_neither_side(first, second, rooms):
    readings = scores(first, second, rooms)
    opposite = {Verdict.HELD: Verdict.NOT_HELD, Verdict.NOT_HELD: Verdict.HELD}
    assert verdict(readings, Gap([B], [A])) is opposite.get(verdict(readings), Verdict.UNDECIDED)
