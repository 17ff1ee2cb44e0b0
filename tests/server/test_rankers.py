import pytest

from texsim.errors import InvalidArgument
from texsim.rankers import parse_ranker, ranker_text


@pytest.mark.parametrize(
    "given",
    [
        "perceptual@3 colour@1",
        "  colour\tperceptual @ 3.0 ",
        "perceptual@2 colour perceptual lbp-basic@0",
        ["perceptual@3", "colour"],
        {"perceptual": 3, "colour": 1},
        {"perceptual@1.5 colour@0.5": 2},
    ],
)
def test_a_mix_has_one_spelling(given):
    assert ranker_text(given) == "perceptual@3 colour@1"


def test_a_features_parameters_may_have_spaces():
    assert ranker_text("sdocs: angles = 18, segment=7@2") == "sdocs:angles=18,segment=7"


@pytest.mark.parametrize("given", ["a@", "@2", "a@x", "a@-1 b@3", "a@0", "a@nan", "a@inf", "a@1@2"])
def test_a_bad_weight_is_refused(given):
    with pytest.raises(InvalidArgument):
        parse_ranker(given)
