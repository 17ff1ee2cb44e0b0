"""Image -> vector. Importing this package is cheap: each feature set loads when first named."""

from texsim_features.decoding import ImageError, ImageSource, decode
from texsim_features.definition import FeatureError, FeatureSet, Model, Parameter
from texsim_features.feature import Feature, extract
from texsim_features.picture import DEFAULT_SIZE, Level, Picture, Region
from texsim_numerics.vectors import Metric, SparseVector, Vector

__all__ = [
    "DEFAULT_SIZE",
    "Feature",
    "FeatureError",
    "FeatureSet",
    "ImageError",
    "ImageSource",
    "Level",
    "Metric",
    "Model",
    "Parameter",
    "Picture",
    "Region",
    "SparseVector",
    "Vector",
    "decode",
    "extract",
]
