"""From a query to its hits: vectors, filters, rankers and pages."""
