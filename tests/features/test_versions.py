from dataclasses import replace

import pytest

from texsim_features import Feature
from texsim_features.feature import StaleModel
from texsim_features.perceptual import classical
from texsim_server.stores.vectors import pack_model, unpack_model


def test_a_new_way_of_reading_images_changes_the_identity(monkeypatch):
    before = Feature.parse("colour").identity
    monkeypatch.setattr("texsim_features.feature.READING_VERSION", 999)
    assert Feature.parse("colour").identity != before


def test_a_trained_model_lasts_as_long_as_its_features_version(monkeypatch):
    feature = Feature.parse("perceptual")
    unmarked = feature.model  # as models were stored before they recorded a version
    trained = feature.with_model(unmarked)
    stored = unpack_model(pack_model(trained.fitted))
    for model in stored, unmarked:
        assert feature.with_stored_model(model).identity == trained.identity

    monkeypatch.setattr(classical, "PERCEPTUAL", replace(classical.PERCEPTUAL, version=2))
    for model in stored, unmarked:
        with pytest.raises(StaleModel, match="train it again"):
            feature.with_stored_model(model)
    assert feature.with_stored_model(feature.with_model(unmarked).fitted).fitted
