import pytest

from lightloom.models.cards import ModelCard
from lightloom.models.files import read_shipped
from lightloom.problems.values import read_stored


@pytest.mark.parametrize(
    ("substrate", "quantity", "expected"),
    [
        ("main/Si/Green-2008", "transmittance", "transmittance at 1000 nm"),
        ("main/Si/Green-2008", "reflectance", None),
        ("main/Al/Rakic", "absorbance", None),
        ("main/SiO2/Malitson", "absorbance", None),
    ],
)
def test_a_released_model_says_where_the_substrates_depth_changes_its_problem(
    substrate, quantity, expected
):
    fields = read_shipped("absorber")[0].model_dump(mode="json")
    fields["problem"] |= {"axis": [600, 1000, 1400], "quantity": quantity}
    fields["problem"]["simulator"]["substrate"] = substrate
    warnings = read_stored(ModelCard, fields | {"format_version": 1}).warnings
    assert [expected in each for each in warnings] == [True] * bool(expected)
    assert read_stored(ModelCard, fields).warnings == []
