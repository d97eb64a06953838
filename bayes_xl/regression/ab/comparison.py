"""An A/B test of rates or of amounts. The arms' posteriors are compared by quadrature."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

from bayes_xl.immutable import immutable
from bayes_xl.posterior import PROB
from bayes_xl.posterior.frame import Frame, percent
from bayes_xl.posterior.intervals import tails
from bayes_xl.regression.ab.arms import Arms
from bayes_xl.regression.ab.posteriors import Posterior, Rate, is_narrower, mean_amounts, nodes, product

CLEAR = 0.95  # the probability that makes a result clear
_POINTS = 8000  # over all arms
_REACH = 7.0  # in normal scores


@immutable
class ABTest:
    arms: Arms
    prior: tuple[float, float] = (1.0, 1.0)  # the shapes of each rate's beta
    prob: float = PROB
    better: str | None = None  # "higher" or "lower". Unless it is known, no arm is called best

    @property
    def comparison_headers(self) -> tuple[str, str, str]:
        """The last three headers, which must be true whether the event is wanted or not."""
        if self.better:
            return "P(beats control)", "P(best)", "expected loss"
        return "P(above control)", "P(highest)", "gap to highest"

    @cached_property
    def rates(self) -> list[Rate]:
        """The posterior of each arm's rate of events, or of amounts above 0."""
        a, b = self.prior
        counts = zip(self.arms.successes, self.arms.trials, strict=True)
        return [Rate(a + successes, b + trials - successes) for successes, trials in counts]

    @cached_property
    def posteriors(self) -> list[Posterior]:
        """The posterior of what is compared: each arm's rate, or its mean amount, zeros included."""
        if not self.arms.amounts:
            return list(self.rates)
        return list(map(product, self.rates, mean_amounts(self.arms.amounts)))

    def table(self) -> Frame:
        """Give a row for each arm: its estimate, its lift over the control, and how it compares."""
        ends, (control, *others) = tails(self.prob), self.posteriors
        low, high = np.array([each.quantile(np.array(ends)) for each in self.posteriors]).T
        best, beats, loss = self._comparisons()
        lifts = [["", "", ""], *(_lift(each, control, np.array([0.5, *ends])).tolist() for each in others)]
        return Frame.of(
            {
                "arm": list(self.arms.names),
                "successes": self.arms.successes,
                "trials": self.arms.trials,
                "mean" if self.arms.amounts else "rate": np.array(
                    [each.estimate for each in self.posteriors]
                ),
                percent(ends[0]): low,
                percent(ends[1]): high,
                "lift": [lift[0] for lift in lifts],
                f"lift {percent(ends[0])}": [lift[1] for lift in lifts],
                f"lift {percent(ends[1])}": [lift[2] for lift in lifts],
                **dict(zip(self.comparison_headers, (["", *beats[1:].tolist()], best, loss), strict=True)),
            },
            (self.arms.reading, *self.arms.notes),
        )

    def _comparisons(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sum over a grid made of every arm's quantiles, which resolves narrow and wide arms alike."""
        probs = ndtr(np.linspace(-_REACH, _REACH, max(_POINTS // len(self.posteriors), 200)))
        x = np.unique(
            np.concatenate([[0], *(each.quantile(np.append(probs, 1)) for each in self.posteriors)])
        )
        cdf = np.array([each.cdf(x) for each in self.posteriors])
        if self.better == "lower":  # the lowest is the highest of the negatives
            x, cdf = -x[::-1], 1 - cdf[:, ::-1]
        mass, middle = np.diff(cdf), (cdf[:, 1:] + cdf[:, :-1]) / 2
        ones = np.ones((1, middle.shape[1]))
        before = np.cumprod(np.vstack([ones, middle[:-1]]), axis=0)
        after = np.cumprod(np.vstack([ones, middle[:0:-1]]), axis=0)[::-1]
        best = (mass * before * after).sum(axis=1)
        loss = np.trapezoid(cdf - cdf.prod(axis=0), x)  # the mean of the best, less this arm's
        return best / best.sum(), (mass @ middle[0]).clip(0, 1), loss


def _lift(arm: Posterior, control: Posterior, probs: np.ndarray) -> np.ndarray:
    """Find quantiles of the arm over the control, less 1, by bisection on the ratio's log."""
    is_inverted = is_narrower(arm, control)
    narrow, wide, wanted = (arm, control, 1 - probs) if is_inverted else (control, arm, probs)
    values, weights = nodes(narrow)
    log_ratio, step = np.zeros(len(probs)), 32.0
    for _ in range(44):
        log_ratio += np.where(wide.cdf(np.exp(log_ratio)[:, None] * values) @ weights < wanted, step, -step)
        step /= 2
    return np.expm1(-log_ratio if is_inverted else log_ratio)
