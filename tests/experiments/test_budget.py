import pytest
from hypothesis import given
from hypothesis import strategies as st

from holotype.experiments.design import Column, Row, Run, Table
from holotype.experiments.findings import fill
from holotype.experiments.outcome import Outcome
from holotype.experiments.plan import Need, Plan, Share, share_out
from holotype.methods import Kind
from holotype.training.curves import Point
from holotype.training.pace import Pace
from holotype.training.record import Record, StageOutcome


def need(minutes, fewest_epochs=0):
    """Of 100 epochs."""
    return Need(Pace((60 * minutes / 1000,)), 1000, 10, fewest_epochs, "photos")


@given(st.floats(0.1, 500), st.lists(st.tuples(st.floats(0.1, 1000), st.integers(0, 3)), min_size=1))
def test_runs_get_equal_minutes_within_the_budget(minutes, wanted):
    shares = share_out(minutes, {str(number): need(*each) for number, each in enumerate(wanted)}).values()
    spent, cut = sum(each.planned_minutes for each in shares), {each.minutes for each in shares} - {None, 0}
    assert len(cut) <= 1
    assert spent == pytest.approx(minutes) if cut else spent <= minutes * 1.000001
    for share in shares:
        assert share.planned_minutes <= min([share.need.minutes, *cut])
        assert share.planned_minutes >= share.need.fewest_minutes or share.minutes == 0
        assert share.minutes != 0 or share.need.fewest_epochs


def test_a_short_run_leaves_its_time_and_a_network_that_is_too_slow_takes_none():
    shares = share_out(22, {"short": need(2), "long": need(50), "longer": need(90), "slow": need(900, 3)})
    assert {name: share.minutes for name, share in shares.items()} == {
        "short": None,
        "long": 10,
        "longer": 10,
        "slow": 0,
    }


def test_a_later_table_gets_no_more_than_the_earlier_ones():
    plan = Plan("paper", 10, 0, {}).with_runs({"a": need(50), "b": need(50)}).with_runs({"c": need(50)})
    assert [share.minutes for share in plan.shares.values()] == [5, 5, 5]


def outcome(steps, accuracies, kept=1):
    record = Record(None, Kind.FEW_SHOT, None, (), "", 0, "", "", (StageOutcome("", steps, 0, 0, kept, 0),))
    points = [Point("", "validation", steps * at // 2, 0, 1, each) for at, each in enumerate(accuracies)]
    points.append(Point("", "train", steps, 0, 1, 0))
    return Outcome(Run("run", "protonet"), Share(need(1), 1), record, points)


@pytest.mark.parametrize(
    ("steps", "accuracies", "score", "room"),
    [
        (1000, (0.2, 0.5, 0.6), 60, 0),
        (250, (0.2, 0.5, 0.6), 60, 20),
        (250, (0.2, 0.5, 0.6), 95, 5),
        (125, (0.2, 0.95, 0.9), 95, 3),
        (125, (0.2, 0.6, 0.5), 60, 12),
        (1, (0.2, 0.2, 0.2), 20, 79.726274),
    ],
)
def test_each_doubling_that_was_cut_is_allowed_the_last_ones_gain(steps, accuracies, score, room):
    assert outcome(steps, accuracies).room(score) == pytest.approx(room)


@pytest.mark.parametrize("kept", [0, 50])
def test_a_table_says_when_a_row_kept_its_first_weights(kept):
    done = outcome(100, (0.5, 0.5, 0.5), kept)
    filled = fill(Table("key", "Title", [Row("Row", done.run)], [Column("test")]), [], {"run": done}, {})
    assert any("first weights" in note for note in filled.notes) == (kept == 0)
