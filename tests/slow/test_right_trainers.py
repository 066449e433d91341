"""Interior-point solvers pass the whole of `core`."""

import pytest

from tests.conformance.test_suites import assert_passes_core_with_room_to_spare


@pytest.mark.parametrize("name", ["clarabel_dual", "primal_squared_penalized"])
def test_a_right_trainer_passes_core_with_room_to_spare(name):
    assert_passes_core_with_room_to_spare(name)
