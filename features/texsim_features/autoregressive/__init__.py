"""Models that predict a pixel from its neighbours."""

MODULES: dict[str, str] = {"mrsar": "mrsar", "mgssar": "mgssar", "gmrf": "gmrf"}
