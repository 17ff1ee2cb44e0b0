"""The JSON API. Ids may hold slashes and dots, so they go in the query and never in the path."""
