"""Whether numbers are similarities or distances. When the signs disagree, the user must say."""

import re

import numpy as np

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Floats, Values

_DISTANCE_WORD = re.compile(r"dis[-_ ]?sim[a-z]*|distance|(?<![a-z])dist(?![a-z])|difference")
_SIMILARITY_WORD = re.compile(r"similar|(?<![a-z])sim(?![a-z])|co[-_ ]?occur|affinity|likeness")
_SAMPLE = 200
SAY_WHICH = "say which with --values similarity or --values distance"


def direction_named(text: str) -> Values | None:
    """What a heading or a file's name calls the numbers."""
    rest, distance_words = _DISTANCE_WORD.subn(" ", text.lower())
    if bool(distance_words) == bool(_SIMILARITY_WORD.search(rest)):
        return None
    return "distance" if distance_words else "similarity"


def matrix_direction(matrix: Floats, caption: str, declared: Values | None) -> Values:
    """A texture is most like itself, so the diagonal tells, unless it is empty or zeroed."""
    diagonal = np.diagonal(matrix)
    if _is_placeholder(diagonal, matrix):
        diagonal = np.full(len(matrix), np.nan)
    slack = 1e-6 * float(np.nanmax(np.abs(matrix)))
    greatest = not (matrix > diagonal[:, None] + slack).any()
    least = not (matrix < diagonal[:, None] - slack).any()
    blank = not (np.abs(diagonal) > slack).any()
    if not (blank or greatest or least):
        raise JudgementError(
            "the diagonal holds neither each row's greatest value nor its least, so the rows "
            "seem to be in another order than the columns, or one is missing; label the rows"
        )
    if not blank and greatest != least:
        shown: Values = "similarity" if greatest else "distance"
        if declared not in (None, shown):
            raise JudgementError(
                f"these are not {declared} values: the diagonal holds each row's "
                f"{'greatest' if greatest else 'least'} value, as a {shown} matrix does"
            )
        return shown
    if declared:
        return declared

    zeroed = blank and least and not np.isnan(diagonal).all()
    stated: set[Values | None] = {direction_named(caption), "distance" if zeroed else None}
    signs = {sign for sign in (*stated, _direction_by_structure(matrix)) if sign}
    if len(signs) == 1 and any(stated):
        return signs.pop()
    reason = (
        "the diagonal is zero, as for distances, but the name or the values suggest similarities"
        if zeroed
        else "the diagonal does not show whether these are similarities or distances"
    )
    raise JudgementError(f"{reason}; {SAY_WHICH}")


def _is_placeholder(diagonal: Floats, matrix: Floats) -> bool:
    """A -1 or a 9999 that only keeps each texture from being its own nearest neighbour."""
    mark = diagonal[0]
    if not (diagonal == mark).all():
        return False
    others = matrix[matrix != mark]
    return bool(mark < 0 or (mark >= 99 and not (others > mark / 10).any()))


def _direction_by_structure(matrix: Floats) -> Values | None:
    """Alike textures have alike rows: see whether their own cell is then high or low."""
    step = -(-len(matrix) // _SAMPLE)
    sample = matrix[::step, ::step].copy()
    np.fill_diagonal(sample, np.nan)
    known = np.isfinite(sample)
    if len(sample) < 6 or not known.any() or not np.ptp(sample[known]):
        return None
    centred = np.where(known, sample - sample[known].mean(), 0)
    centred /= np.abs(centred).max()
    centred = (centred - centred.sum(axis=1, keepdims=True) / len(sample)) * known
    centred = (centred - centred.sum(axis=0) / len(sample)) * known
    overlap = (centred @ centred.T) * known
    correlation = np.vdot(overlap, centred) / (
        np.linalg.norm(overlap) * np.linalg.norm(centred) or 1
    )
    if abs(correlation) > 0.3:
        return "similarity" if correlation > 0 else "distance"
    return "similarity" if np.mean(sample[known] == 0) > 0.5 else None
