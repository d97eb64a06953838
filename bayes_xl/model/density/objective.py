"""What the engines climb, sum or sample."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

import numpy as np

from bayes_xl.graph import Expr
from bayes_xl.immutable import immutable


@immutable
class Objective:
    """A scalar function of one flat vector, which holds the variables' elements end to end."""

    value: Expr
    variables: tuple[Expr, ...]
    held: Mapping[Expr, np.ndarray] = field(default_factory=dict)  # other variables, with their values
    # The compiler's work. Copies that differ only in `held` share it.
    compiled: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)
