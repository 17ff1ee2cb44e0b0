"""The thesis's experiment: every feature set at six resolutions, beside the published figures."""
