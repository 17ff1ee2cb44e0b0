"""SDoT, the aura matrix of a map of MGSSAR textons, and the baselines that vary its labels."""

from collections.abc import Callable

from texsim_features.autoregressive.mgssar import mgssar_parameters
from texsim_features.autoregressive.mrsar import mrsar_parameters
from texsim_features.definition import FeatureSet, Model
from texsim_features.picture import Level
from texsim_features.textons.aura import NEIGHBOURHOOD, aura_matrix
from texsim_features.textons.vocabulary import Vocabulary, textons_parameter
from texsim_numerics.vectors import SparseVector

PAPER = "Dong, Dong, Wang and Chantler (SDoT)"
MGSSAR_TEXTONS = Vocabulary("mgssar", mgssar_parameters, standardised=True)
MRSAR_TEXTONS = Vocabulary("mrsar", mrsar_parameters, standardised=True)
STANDARDISED = "Each model parameter is divided by its standard deviation over the training images."


def texton_aura(
    vocabulary: Vocabulary,
    summary: str,
    departures: str,
    spacing: Callable[[Level], int] = lambda level: 1,
) -> FeatureSet:
    """The aura matrix of a vocabulary's labels, taken at every `spacing`-th site."""

    def describe(level: Level, model: Model, textons: int, neighbourhood: int) -> SparseVector:
        labels = vocabulary.labels(level, model)[:: spacing(level), :: spacing(level)]
        return SparseVector.from_dense(aura_matrix(labels, textons, neighbourhood))

    return FeatureSet(
        summary=summary,
        source=PAPER,
        metric="chi-square",
        describe=describe,
        parameters={"textons": textons_parameter(1000), "neighbourhood": NEIGHBOURHOOD},
        learning=vocabulary.learning,
        departures=departures,
    )


SDOT = texton_aura(
    MGSSAR_TEXTONS, "Which textons of local gradient models lie near each other", STANDARDISED
)
MRSAR_AM = texton_aura(
    MRSAR_TEXTONS, "Which textons of local MRSAR models lie near each other", STANDARDISED
)
