"""Whether numbers are similarities or distances. When the signs disagree, the user must say."""

import re
from typing import get_args

import numpy as np

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Floats, Values

_DISTANCE_WORD = re.compile(r"dis[-_ ]?sim[a-z]*|distance|(?<![a-z])dist(?![a-z])|difference")
_SIMILARITY_WORD = re.compile(r"similar|(?<![a-z])sim(?![a-z])|co[-_ ]?occur|affinity|likeness")
# "Similarity rank" and "similarity (1 = identical)" may run either way.
_REVERSIBLE = re.compile(r"rank|=|different")
_SAMPLE = 200


def unknown_direction(reason: str) -> JudgementError:
    return JudgementError(f"{reason}; choose which they are", "values", get_args(Values))


def direction_named(text: str) -> Values | None:
    """What a heading or a file's name calls the numbers."""
    rest, distance_words = _DISTANCE_WORD.subn(" ", text.lower())
    if bool(distance_words) == bool(_SIMILARITY_WORD.search(rest)) or _REVERSIBLE.search(rest):
        return None
    return "distance" if distance_words else "similarity"


def matrix_direction(
    matrix: Floats, caption: str, declared: Values | None, is_symmetric: bool
) -> Values:
    """The signs are the diagonal, the name, and how the values behave.

    A least diagonal is not enough alone: `squareform` puts zeros there for similarities too.
    `is_symmetric` is of the matrix as written, and proves that its rows are in order.
    """
    shown = _direction_by_diagonal(matrix, is_symmetric)
    behaviour = _direction_by_structure(matrix)
    if declared:
        is_zeroed = not np.diagonal(matrix).any()
        if shown not in (None, declared) and behaviour != declared and not is_zeroed:
            raise JudgementError(
                f"these are not {declared} values: the diagonal holds each row's "
                f"{'greatest' if shown == 'similarity' else 'least'} value, as a {shown} matrix "
                "does; if it means nothing, leave it empty"
            )
        return declared
    if shown == "similarity" and behaviour != "distance":
        return shown
    named = direction_named(caption)
    signs = [sign for sign in (shown, named, behaviour) if sign]
    if len(set(signs)) == 1 and (named or len(signs) > 1):
        return signs[0]
    reason = (
        f"these could be similarities or distances: the diagonal is that of a {shown} matrix, but "
        "the name and the values do not confirm it"
        if shown
        else "the diagonal does not show whether these are similarities or distances"
    )
    raise unknown_direction(reason)


def _direction_by_diagonal(matrix: Floats, is_symmetric: bool) -> Values | None:
    """A texture is most like itself."""
    diagonal = np.diagonal(matrix)
    if _is_placeholder(diagonal, matrix):
        return None
    highs, lows = np.fmax.reduce(matrix, axis=1), np.fmin.reduce(matrix, axis=1)
    slack = 1e-6 * max(np.nanmax(highs), -np.nanmin(lows))
    greatest = not (highs > diagonal + slack).any()
    least = not (lows < diagonal - slack).any()
    if greatest != least:
        return "similarity" if greatest else "distance"
    if not (greatest or is_symmetric) and (np.abs(diagonal) > slack).any():
        raise JudgementError(
            "the diagonal holds neither each row's greatest value nor its least, so the rows "
            "seem to be in another order than the columns, or one is missing, or the diagonal is; "
            "label the rows and columns, and leave the diagonal empty"
        )
    return None


def _is_placeholder(diagonal: Floats, matrix: Floats) -> bool:
    """A -1 or a 9999 that only keeps each texture from being its own nearest neighbour."""
    mark = diagonal[0]
    if not (diagonal == mark).all():
        return False
    return bool(mark < 0 or (mark >= 99 and not ((matrix > mark / 10) & (matrix != mark)).any()))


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
    if abs(correlation) > max(0.3, 4 / len(sample)):  # chance does more in a small matrix
        return "similarity" if correlation > 0 else "distance"
    return "similarity" if np.mean(sample[known] == 0) > 0.5 else None
