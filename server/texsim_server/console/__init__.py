"""The HTTP side: the web console, its JSON API and the metrics page."""
