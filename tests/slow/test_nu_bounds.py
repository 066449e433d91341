"""The seeded tests of the nu forms' bounds, on more problems."""

import pytest

from tests.nu import test_bounds as quick


@pytest.mark.parametrize("seed", range(200, 290))
def test_bounds_hold_and_both_verifiers_agree(seed, tmp_path):
    quick.test_any_witness_gives_bounds_that_hold_the_truth(seed)
    quick.test_both_verifiers_draw_the_line_at_the_same_place(seed, tmp_path)
