from dataclasses import replace

from tests.proof.soak import Round, faults_in


def test_the_soak_tells_growth_from_warming_up():
    usual = Round(100, 20, 10, 15, 12, 270, database=1, past=1, records=19, snapshots=0.1, undo=0.9)
    assert faults_in([replace(usual, memory=60), *[usual] * 7]) == []
    leaking = [replace(usual, files=20 + number, records=15 + number) for number in range(8)]
    assert faults_in(leaking) == ["files grew from 22.5 to 26.5", "records took 22 MB, and the limit is 20"]
    assert faults_in([replace(usual, undo=0)] * 4) == ["undo stayed empty, so its limit was not tried"]
