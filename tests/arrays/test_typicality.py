import numpy as np
import pytest

from lightloom.arrays.typicality import typical_ranges, unusual_statistics


@pytest.mark.parametrize("count", [40, 160, 5000])
def test_few_layouts_are_enough_to_tell_random_from_ordered_ones(count):
    random = np.random.default_rng(count)
    ranges = typical_ranges(random.uniform(-1, 1, (count, 1, 10, 10)))
    fresh = random.uniform(-1, 1, (400, 1, 10, 10))
    assert np.mean([bool(unusual_statistics(each, ranges)) for each in fresh]) < 0.06
    ramp = np.linspace(-1, 1, 10) * np.ones((1, 10, 1))
    for ordered in (0 * ramp, ramp, np.sign(fresh[0]), fresh[0, :, :1].repeat(10, 1)):
        assert unusual_statistics(ordered, ranges)
