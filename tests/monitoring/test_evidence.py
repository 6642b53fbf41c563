import numpy as np
import pytest

from benchmarks.watch import first_alarm
from spokenbias.monitoring.evidence import Evidence, alarm_level


def alarms(histories, slbs_by_look, **kind):
    chance = np.random.default_rng(1)
    return [first_alarm(chance, slbs_by_look, **kind) for _ in range(histories)]


@pytest.mark.parametrize(("slbs", "together"), [(50, False), (55, True), (45, True)])
def test_false_alarms_stay_under_5_percent_in_200_looks(slbs, together):
    raised = alarms(100, [slbs] * 200, together=together)
    assert sum(look is not None for look in raised) <= 5


@pytest.mark.parametrize("slbs", [40, 60])
def test_drift_of_five_points_past_the_band_is_always_caught(slbs):
    assert None not in alarms(100, [slbs] * 200)


def test_a_long_fair_past_does_not_hide_a_late_drift():
    raised = alarms(20, [50] * 130 + [60] * 70)
    assert all(look and look > 130 for look in raised)


def test_one_look_gives_the_wealth_worked_out_by_hand():
    evidence = Evidence((45, 55))
    evidence.add_look(([2], [2]))
    # Half the money, at a mean stake of 0.31: one side gains 0.9 of it, and the other loses 1.1.
    assert evidence.strength == pytest.approx(0.5 * (1 + 0.31 * (0.9 - 1.1) / 2))
    assert evidence.direction == "above"


def test_overwhelming_evidence_stays_a_number():
    evidence = Evidence((45, 55))
    evidence.add_look(([0] * 100_000, [2] * 100_000))
    assert alarm_level(3) < evidence.strength < float("inf")
    assert evidence.direction == "below"
