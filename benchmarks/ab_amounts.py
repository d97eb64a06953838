"""How well A/B tests of amounts are calibrated when most amounts are 0 and the rest are skewed.

usage: python -m benchmarks.ab_amounts [--runs N]

Both arms have one law, in which 3% of visitors buy. So the 89% intervals of the second arm's mean and of
its lift should hold the truth in 89% of runs, and each arm should be 95% sure to be higher in 5% of them.
The power is how often the second arm is 95% sure to be higher once its amounts are raised by 2.5 standard
errors, beside how often Welch's test finds that at 5% on one side.
"""

import argparse
from collections.abc import Callable

import numpy as np

from bayes_xl.regression.ab.arms import Arms
from bayes_xl.regression.ab.comparison import ABTest
from bayes_xl.regression.ab.posteriors import nodes

RATE = 0.03
LAWS = {  # each has the mean 1
    "gamma, shape 2": lambda rng, n: rng.gamma(2, 0.5, n),
    "lognormal, sd 1": lambda rng, n: rng.lognormal(-0.5, 1, n),
    "lognormal, sd 1.5": lambda rng, n: rng.lognormal(-1.125, 1.5, n),
    "Pareto, index 2.2": lambda rng, n: (1 + rng.pareto(2.2, n)) * 1.2 / 2.2,
    "prices 10, 30, 300": lambda rng, n: rng.choice([10, 30, 300], n, p=[0.7, 0.27, 0.03]) / 24.1,
    "1 in 100 is 50 times": lambda rng, n: (
        rng.lognormal(-0.125, 0.5, n) * np.where(rng.random(n) < 0.01, 50, 1) / 1.49
    ),
}
VISITORS = (700, 700), (5000, 5000), (9000, 1000), (50_000, 50_000)


def calibration(law: Callable, visitors: tuple[int, int], runs: int) -> np.ndarray:
    """Give the shares of runs that cover the mean and lift, that favour B or A, and that find a rise."""
    rng, found, sizes = np.random.default_rng(1), [], np.array(visitors)
    raised = 1 + 2.5 * np.sqrt((np.mean(law(rng, 10**6) ** 2) / RATE - 1) * (1 / sizes).sum())
    for _ in range(runs):
        counts = rng.binomial(visitors, RATE)
        amounts = tuple(law(rng, count) for count in counts)
        a, b = ABTest(Arms(("A", "B"), counts, sizes, amounts=amounts)).posteriors
        values, weights = nodes(a)
        below = b.cdf(np.array(RATE))
        above, if_raised = (1 - b.cdf(values / factor) @ weights for factor in (1, raised))
        covered = [0.055 < below < 0.945, 0.055 < above < 0.945]
        welch = _welch((amounts[0], amounts[1] * raised), sizes)
        found.append([*covered, above > 0.95, above < 0.05, if_raised > 0.95, welch > 1.645])
    return np.mean(found, axis=0)


def _welch(amounts: tuple[np.ndarray, np.ndarray], sizes: np.ndarray) -> float:
    means, squares = np.array([[each.sum(), each @ each] for each in amounts]).T / sizes
    return (means[1] - means[0]) / np.sqrt(((squares - means**2) / (sizes - 1)).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    print(f"{'visitors':16}{'amounts':20}  mean  lift   B>A   A>B power Welch")
    for visitors in VISITORS:
        for name, law in LAWS.items():
            shares = "".join(f"{100 * share:6.1f}" for share in calibration(law, visitors, runs))
            print(f"{visitors!s:16}{name:20}{shares}", flush=True)


if __name__ == "__main__":
    main()
