import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenda_bio.methylation.age import inverse_transform_age, transform_age


def test_known_values():
    np.testing.assert_allclose(transform_age([0, 20, 62]), [-np.log(21), 0, 2])


@given(st.floats(-0.99, 125))
def test_round_trip(age):
    assert inverse_transform_age(transform_age(age)) == pytest.approx(age, abs=1e-9)
