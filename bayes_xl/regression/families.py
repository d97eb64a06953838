"""The families of outcome that a formula can have."""

from dataclasses import replace

from bayes_xl.errors import BayesError, OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.language import parse_expression, syntax

_CHANCE = ("logit", "probit", "cloglog")


@immutable
class Family:
    """A kind of outcome, with the text of its likelihood."""

    name: str
    likelihood: str  # with {mean}, {trials} and each of `spread`
    links: tuple[str, ...]  # the one in use comes first
    mean: str = "mu"
    spread: tuple[str, ...] = ()
    zeros: str = ""  # "zero-inflated" or "hurdle", if the chance {zero} of a zero is modelled apart
    survivor: str = ""  # the log of the chance to outlast !Y, if the outcome may be censored

    @property
    def base(self) -> "Family":
        """The same family without extra zeros."""
        return _FAMILIES[self.name.removeprefix(f"{self.zeros} ")] if self.zeros else self

    @property
    def link(self) -> str:
        return self.links[0]


_FAMILIES = {
    family.name: family
    for family in (
        Family("gaussian", "dnorm({mean}, {sigma})", ("identity", "log"), spread=("sigma",)),
        Family("student", "dstudent({nu}, {mean}, {sigma})", ("identity",), spread=("sigma", "nu")),
        Family("binomial", "dbinom({trials}, {mean})", _CHANCE, "p"),
        Family("poisson", "dpois({mean})", ("log",)),
        Family("negative binomial", "dgampois({mean}, {phi})", ("log",), spread=("phi",)),
        Family("gamma", "dgamma({shape}, {shape}/{mean})", ("log",), spread=("shape",)),
        Family(
            "lognormal",
            "dlnorm({mean}, {sigma})",
            ("identity",),
            spread=("sigma",),
            survivor="lognormal_lccdf(!Y | {mean}, {sigma})",
        ),
        Family(
            "weibull",
            "dweibull({shape}, {mean})",
            ("log",),
            "scale",
            ("shape",),
            survivor="weibull_lccdf(!Y | {shape}, {mean})",
        ),
        Family("exponential", "dexp(1/{mean})", ("log",), survivor="exponential_lccdf(!Y | 1/{mean})"),
        Family("beta", "dbeta2({mean}, {phi})", _CHANCE, spread=("phi",)),
        Family("ordinal", "dordlogit({mean}, {cuts})", ("logit",), "eta"),
        Family("categorical", "dcategorical(softmax({mean}))", ("logit",), "eta"),
    )
}
_FAMILIES |= {
    f"{zeros} {base}": replace(
        _FAMILIES[base],
        name=f"{zeros} {base}",
        likelihood=f"{name}({{zero}}, {_FAMILIES[base].likelihood.partition('(')[2]}",
        zeros=zeros,
        survivor="",
    )
    for zeros, base, name in (
        ("zero-inflated", "poisson", "dzipois"),
        ("zero-inflated", "negative binomial", "dzigampois"),
        ("hurdle", "poisson", "dhurdlepois"),
        ("hurdle", "negative binomial", "dhurdlegampois"),
        ("hurdle", "lognormal", "dhurdlelnorm"),
        ("hurdle", "gamma", "dhurdlegamma"),
    )
}
_ALIASES = {
    **{name.replace(" ", "").replace("-", ""): name for name in _FAMILIES},
    **dict.fromkeys(("normal", "linear"), "gaussian"),
    **dict.fromkeys(("t", "studentt", "robust"), "student"),
    **dict.fromkeys(("bernoulli", "logistic", *_CHANCE), "binomial"),
    **dict.fromkeys(
        ("negbin", "negbinom", "negbinomial", "negbinomial2", "nbinom", "nb"), "negative binomial"
    ),
    **dict.fromkeys(("ordered", "orderedlogit", "cumulative", "polr"), "ordinal"),
    **dict.fromkeys(("multinomial", "multinom", "nominal"), "categorical"),
    "zip": "zero-inflated poisson",
    "zinb": "zero-inflated negative binomial",
}
_ALIASES |= {
    f"{prefix}{alias}": f"{zeros} {base}"
    for alias, base in _ALIASES.items()
    for prefix, zeros in (("zeroinflated", "zero-inflated"), ("zi", "zero-inflated"), ("hurdle", "hurdle"))
    if f"{zeros} {base}" in _FAMILIES
}
_REMEDIES = {  # the nearest spelling would be the wrong model
    "quasipoisson": ' For overdispersed counts, use "negative binomial".',
    "quasibinomial": ' For overdispersed counts, use "binomial" with (1 | id), where id numbers the rows.',
    "zeroinflated": ' Say which counts: "zero-inflated poisson" or "zero-inflated negative binomial".',
    "hurdle": ' Say what lies above 0: "hurdle poisson", or negative binomial, lognormal or gamma.',
    "cox": ' For durations, use "weibull", whose hazards are proportional too.',
}


def read_family(text: str | None, link: str | None = None) -> Family:
    """Read a family from a text such as `poisson`, `probit` or `binomial(link = "probit")`."""
    name, bracket, rest = str(text or "gaussian").casefold().partition("(")
    *words, last = name.split() or [""]
    if words and last in (*_CHANCE, "log") and _key("".join(words)) in _ALIASES:
        name, link = "".join(words), link or last
    key = _key(name)
    if key not in _ALIASES:
        remedy = (
            _REMEDIES.get(key) or suggest(name, _FAMILIES) or f" The families are {listing(_FAMILIES, 20)}."
        )
        raise OptionError(f'There is no family "{text}".{remedy}')
    family = _FAMILIES[_ALIASES[key]]
    link = link or (_link_in(rest) if bracket else None) or (key if key in _CHANCE else family.link)
    if link.casefold() not in family.links:
        raise OptionError(f'The {family.name} family has no link "{link}". Use {" or ".join(family.links)}.')
    return replace(family, links=(link.casefold(),))


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _link_in(arguments: str) -> str | None:
    try:
        call = parse_expression(f"family({arguments}")
    except BayesError:
        return arguments
    nodes = [*call.arguments, *(node for _, node in call.named)] if isinstance(call, syntax.Call) else [call]
    return ", ".join(node.value if isinstance(node, syntax.Text) else node.text for node in nodes)
