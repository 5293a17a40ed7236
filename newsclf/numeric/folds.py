"""Splits rows into folds by their content, so that the order of the data changes nothing."""

import numpy as np

from newsclf.core.arrays import Hashes, Integers


def split(answers: Integers, contents: Hashes, copies: Hashes, folds: int) -> list[Integers]:
    """Give each fold's rows. Every label is spread evenly, and copies stay together."""
    order = np.lexsort((contents, answers, copies))
    _, firsts, groups = np.unique(copies[order], return_index=True, return_inverse=True)
    turns = np.empty(len(firsts), np.intp)
    turns[np.argsort(answers[order][firsts], kind="stable")] = np.arange(len(firsts))
    return [order[turns[groups] % folds == fold] for fold in range(min(folds, len(firsts)))]
