"""A real index that misses many neighbours, for the tests of whatever should notice."""

from texsim_indexes.compiled.fitting import fit_codes
from texsim_indexes.searcher import Effort, Searcher


class SearchesFewRows(Searcher):
    exact_below = 0


def poorly_trained(searcher):
    """The same rows, with candidates from codes of one dimension and no patience."""
    codes = fit_codes(searcher.rows, lambda: None, dimensions=1)
    return SearchesFewRows(searcher.rows, codes, effort=Effort(patience=1.0))
