"""ULAM's status: what was done, what needs attention, or why the fit can't be trusted."""

from bayes_xl.engines.elements import named
from bayes_xl.engines.mixing import Mixing
from bayes_xl.engines.nuts import transition
from bayes_xl.engines.nuts.mending import Remedies
from bayes_xl.engines.nuts.verdict import Verdict
from bayes_xl.engines.standards import NEAR_RHAT, UNTRUSTED

_PROPER_PRIOR = "a proper prior, or remove a term that is constant or repeats another."
PEAKS = (
    "The posterior has more than one peak, so the model isn't identified: "
    "rule out all but one with priors, constraints or an ordered vector, or weigh them with GRIDPOSTERIOR."
)
COLLAPSED = (
    f"{UNTRUSTED} the posterior has shrunk to a point, as it does when the model fits the data exactly. "
    "Check that the outcome varies and that no predictor repeats it, or give its scale a lower bound above 0."
)
_EDGES = (
    "The sampler keeps meeting values that make the data impossible: "
    "keep them out with a link, bounded priors or the option constraints."
)


def actions(verdict: Verdict, remedies: Remedies, restarts: int) -> list[str]:
    """Say what the sampler did of its own accord."""
    done = []
    if funnels := verdict.coordinates.funnels(verdict.values):
        done.append(f"non-centred {named(funnels)} to avoid divergences")
    if restarts:
        done.append("restarted a chain that was stuck far below the others")
    if remedies.rounds:
        done.append("adapted further")
    if remedies.acceptance != verdict.options.adapt_delta:
        done.append(f"took smaller steps (adapt_delta={remedies.acceptance})")
    if remedies.thin > 1:
        done.append(f"ran {remedies.thin} times as long, thinning the draws")
    return [f"The sampler {named(done)}."] if done else []


def cautions(mixing: Mixing, missed: list[str], remedy: str) -> list[str]:
    """Say what needs care in any sampler's usable draws. `missed` is from `Launch.missed_by`."""
    notes = []
    if missed:
        notes.append(f"The posterior has more than one peak in {named(missed)}, and the draws miss one.")
    if mixing.cautions:
        notes.append(f"Use the tails with care: {' and '.join(mixing.cautions)}; {remedy}.")
    return notes


def usable(verdict: Verdict, missed: list[str]) -> list[str]:
    """Say what needs care in usable draws of NUTS."""
    remedy = "narrower priors would help" if verdict.divergences else "a larger iter would help"
    notes = cautions(verdict, missed, remedy)
    if verdict.run.column(transition.OUTSIDE).mean() > 0.01:
        notes.append("The posterior ends abruptly at values that would make the data impossible.")
    return notes


def untrusted(faults: list[str], remedy: str) -> str:
    return f"{UNTRUSTED} {' and '.join(faults)}. {remedy}"


def unidentified(labels: list[str]) -> str:
    return f"{UNTRUSTED} the data don't identify {named(labels)}. Give {named(labels)} {_PROPER_PRIOR}"


def lone_chain(missed: list[str]) -> str:
    return f"{UNTRUSTED} the chain missed other values of {named(missed)}. {PEAKS}"


def faulty(verdict: Verdict, has_rival_peaks: bool) -> str:
    return untrusted(verdict.faults, _remedy(verdict, has_rival_peaks))


def going_nowhere(verdict: Verdict, has_rival_peaks: bool) -> str:
    return (
        f"{faulty(verdict, has_rival_peaks)} The sampler stopped early, as its warm-up was getting nowhere. "
        "The option warmup=1000 makes it run in full."
    )


def _remedy(verdict: Verdict, has_rival_peaks: bool) -> str:
    improper, given = verdict.coordinates.model.improper, verdict.options.given
    if not verdict.can_be_judged:
        return "Raise iter."
    if verdict.divergences and "adapt_delta" in given:
        return "Raise adapt_delta or leave it out, or try narrower priors."
    if verdict.rhat > NEAR_RHAT and improper:
        return f"The data may not identify the model: give {named(improper)} {_PROPER_PRIOR}"
    if verdict.rhat > verdict.good_rhat and has_rival_peaks:
        return PEAKS
    if verdict.run.column(transition.OUTSIDE).mean() > 0.5:
        return _EDGES
    if verdict.rhat <= NEAR_RHAT and not verdict.divergences:
        return "The chains mix slowly: raise iter, or try narrower priors."
    if given & {"iter", "warmup", "max_treedepth"}:
        return "Raise iter, warmup or max_treedepth, or try narrower priors."
    return "Try narrower priors, or remove parameters that the data can't identify."
