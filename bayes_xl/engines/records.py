"""Typed records of how a fit was found, and the base of any other record that is kept with a fit."""

import numpy as np

from bayes_xl.immutable import immutable

Array = np.ndarray


class Record:
    """The base of frozen dataclasses that the fit store can save and read back.

    A field may hold None, a bool, a number, a text, a NumPy array of those, another record, or a list,
    tuple or dict of any of these. Define the class at the top level of a module of this package.
    """


@immutable
class GivenPoints(Record):
    """What was computed at each point of a grid that the user gave."""

    log_likelihood: Array
    log_product: Array  # the log likelihood plus the log prior
    cuts_off: bool  # a share of the posterior worth a mention lies beyond the grid's ends


@immutable
class Quadrature(Record):
    """What was found by integrating over a grid that was chosen to cover the posterior."""

    log_evidence: float  # the log of the integral of likelihood times prior
    log_evidence_error: float
    points: Array  # (points, parameters' elements), anywhere inside the cells, for quantiles without steps
    weights: Array  # of those points; they sum to 1


@immutable
class Grid(Record):
    """The layout of a grid. Exactly one of `given` and `chosen` is set."""

    axes: tuple[str, ...]  # the elements' names, the first varying fastest
    shape: tuple[int, ...]  # points along each axis
    is_regular: bool  # the cells are equal, and lie along the parameters' own axes
    given: GivenPoints | None = None
    chosen: Quadrature | None = None


@immutable
class Approximation(Record):
    """QUAP's normal distribution, over the elements of `model.reported`."""

    mode: Array
    covariance: Array
    is_normal: Array  # False for a curved definition, which only the draws describe


@immutable
class Convergence(Record):
    """Checks of each quantity's draws. They are NaN for one that is constant or not finite, or too short."""

    rhat: Array
    ess_bulk: Array
    ess_tail: Array


@immutable
class Trajectories(Record):
    """What NUTS did on its way to each draw. The arrays are shaped (chains, draws)."""

    divergent: Array  # the energy's error grew so large that the trajectory was abandoned
    tree_depth: Array  # how often the trajectory was doubled
    leapfrogs: Array  # the steps in it
    energy: Array  # the Hamiltonian at the draw
    log_density: Array  # in the sampler's own coordinates
    acceptance: Array  # the mean Metropolis probability of the trajectory's points
    step_size: Array  # one for each chain
    adapt_delta: float  # the mean acceptance that the step size was tuned for


@immutable
class Finding(Record):
    """A row that a sampler adds to DIAGNOSE."""

    name: str
    value: float | str
    meaning: str  # a sentence or two for the user
    passes: bool | None = None  # None for a fact that is neither good nor bad


@immutable
class Sampling(Record):
    """How a fit's draws were made, by any method that draws from the posterior itself."""

    method: str  # as DIAGNOSE and reports name it: "NUTS", "Metropolis", "independent draws"
    convergence: Convergence | None = None  # over the elements of `model.reported`
    is_independent: bool = False  # the draws form no Markov chain, so they had no warm-up and need no checks
    warmup: int = 0  # draws that each chain spent on adapting
    evaluations: int = 0  # of the log density or its gradient, by all chains
    findings: tuple[Finding, ...] = ()  # the method's own checks and settings
    trajectories: Trajectories | None = None  # from NUTS only


@immutable
class Walk(Record):
    """The first moves of a classic sampler's first chain after warm-up, kept for the option show=steps."""

    current: Array  # (moves, the parameters' elements)
    proposal: Array
    ratio: Array | None = None  # Metropolis's: the density at the proposal over that at the current point
    uniform: Array | None = None  # the proposal was taken if this is below the ratio
    moved: tuple[str, ...] = ()  # Gibbs's: the element that each move drew anew


@immutable
class ShownElements(Record):
    """A front end's choice of the rows of a fit's default table, in place of the option `depth`."""

    labels: tuple[str, ...]  # of elements of `model.reported`, in the table's order


@immutable
class ElementNames(Record):
    """A front end's names for the elements of `model.reported`, which tables show and expressions may use."""

    labels: tuple[str, ...]
    aliases: dict[str, int]  # positions by the addresses of their cells, in lower case and without $


@immutable
class ModelText(Record):
    """What MODELTEXT shows for a translated sheet. Their comments say which cells they stand for."""

    lines: tuple[str, ...]


@immutable
class FactorLevels(Record):
    """The levels of a formula's factors. New rows may have no others, and are skipped if they have blanks."""

    by_header: dict[str, list[str]]
