"""The catalogue of feature sets, in the API's types."""

from texsim.v1.collections import FeatureInfo, ParameterInfo
from texsim_features import catalogue


def feature_infos() -> list[FeatureInfo]:
    return [_info(entry) for entry in catalogue.entries()]


def _info(entry: catalogue.Entry) -> FeatureInfo:
    parameters = [
        ParameterInfo(name, str(parameter.default), parameter.allowed, parameter.meaning)
        for name, parameter in entry.parameters.items()
    ]
    return FeatureInfo(
        name=entry.name,
        summary=entry.summary,
        source=entry.source,
        metric=entry.metric,
        length=entry.length,
        parameters=parameters,
        cost=entry.cost,
        g=entry.g or {},
        m=entry.m or {},
        departures=entry.departures,
    )
