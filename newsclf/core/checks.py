"""What a part of a model says of itself when it is read from a file."""

from newsclf.core.arrays import Integers


def require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("The fields of a part don't agree.")


def all_below(numbers: Integers, limit: int) -> bool:
    """Whether the numbers are all positions in a sequence of this length."""
    return numbers.size == 0 or bool(numbers.min() >= 0 and numbers.max() < limit)
