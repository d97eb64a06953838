"""Functions that are defined by a formula in terms of simpler ones.

In a head, `name=1` gives a default. An argument is one number, unless it ends in `?` for one value of any
kind, or in `[]` for a range.
"""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from bayes_xl.sheet import syntax
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import Traced, by_cases
from bayes_xl.sheet.translation.terms import CannotFollowError, Term
from bayes_xl.sheet.translation.tracing import Tracing
from bayes_xl.sheet.values import as_block, elementwise

_GROWTH = "LET(g, (1+r)^n, a, (1+r*(due<>0))*(g-1)/r, {})"  # a is the future value of payments of 1
_MULTIPLE = "IF(step=0, 0, IF({}, ROUNDUP(x/step, 0), ROUNDDOWN(x/step, 0))*step)"
_DEFINITIONS = {
    # Arithmetic and rounding
    "MOD(x, by)": "x-by*INT(x/by)",
    "QUOTIENT(x, by)": "ROUNDDOWN(x/by, 0)",
    "TRUNC(x, digits=0)": "ROUNDDOWN(x, digits)",
    "MROUND(x, step)": "IF(step=0, 0, IF(x*step<0, #NUM!, ROUND(x/step, 0)*step))",
    "CEILING(x, step)": "IF(AND(x>0, step<0), #NUM!, " + _MULTIPLE.format("x*step>0") + ")",
    "FLOOR(x, step)": "IF(AND(x>0, step<0), #NUM!, IF(AND(step=0, x<>0), #DIV/0!, "
    + _MULTIPLE.format("x*step<0")
    + "))",
    "CEILING.MATH CEILING.PRECISE ISO.CEILING(x, step=1, away=0)": _MULTIPLE.format("OR(x>0, away)"),
    "FLOOR.MATH FLOOR.PRECISE(x, step=1, back=0)": _MULTIPLE.format("AND(x<0, NOT(back))"),
    "EVEN(x)": "2*ROUNDUP(x/2, 0)",
    "ODD(x)": "IF(x<0, -1, 1)*(2*ROUNDUP((ABS(x)+1)/2, 0)-1)",
    "ISEVEN(x)": "MOD(TRUNC(x), 2)=0",
    "ISODD(x)": "MOD(TRUNC(x), 2)=1",
    "ISERR(x?)": "AND(ISERROR(x), NOT(ISNA(x)))",
    "VALUE(x)": "x",
    # Logarithms and trigonometry
    "LOG(x, base=10)": "IF(base=10, LOG10(x), LN(x)/LN(base))",
    "GAMMALN.PRECISE(x)": "GAMMALN(x)",
    "ATAN2(x, y)": "IF(x=0, IF(y=0, #DIV/0!, SIGN(y)*PI()/2), ATAN(y/x)+IF(x<0, IF(y<0, -PI(), PI()), 0))",
    "COT(x)": "1/TAN(x)",
    "SEC(x)": "1/COS(x)",
    "CSC(x)": "1/SIN(x)",
    "DEGREES(x)": "x*180/PI()",
    "RADIANS(x)": "x*PI()/180",
    "ERF.PRECISE(x)": "2*NORMSDIST(x*SQRT(2))-1",
    "ERF(x, to?=FALSE)": "IF(ISLOGICAL(to), ERF.PRECISE(x), ERF.PRECISE(to)-ERF.PRECISE(x))",
    "ERFC ERFC.PRECISE(x)": "2*NORMSDIST(-x*SQRT(2))",
    # Finance
    "PMT(r, n, pv, fv=0, due=0)": "IF(r=0, -(pv+fv)/n, " + _GROWTH.format("-(pv*g+fv)/a") + ")",
    "PV(r, n, pmt, fv=0, due=0)": "IF(r=0, -(fv+pmt*n), " + _GROWTH.format("-(fv+pmt*a)/g") + ")",
    "FV(r, n, pmt, pv=0, due=0)": "IF(r=0, -(pv+pmt*n), " + _GROWTH.format("-(pv*g+pmt*a)") + ")",
    "IPMT(r, at, n, pv, fv=0, due=0)": "IF(OR(at<1, at>=n+1), #NUM!, LET(i, "
    "r*FV(r, at-1, PMT(r, n, pv, fv, due), pv, due), IF(due, IF(at=1, 0, i/(1+r)), i)))",
    "PPMT(r, at, n, pv, fv=0, due=0)": "PMT(r, n, pv, fv, due)-IPMT(r, at, n, pv, fv, due)",
    "EFFECT(r, n)": "IF(OR(r<=0, n<1), #NUM!, (1+r/INT(n))^INT(n)-1)",
    "SLN(cost, salvage, life)": "(cost-salvage)/life",
    # Distributions
    "NORM.DIST NORMDIST(x, mean, sd, sums?)": "IF(sums, PNORM(x, mean, sd), DNORM(x, mean, sd))",
    "NORM.S.DIST(z, sums?)": "IF(sums, NORMSDIST(z), DNORM(z, 0, 1))",
    "NORM.S.INV NORMSINV(p)": "QNORM(p, 0, 1)",
    "NORM.INV NORMINV(p, mean, sd)": "IF(sd>0, mean+sd*NORM.S.INV(p), #NUM!)",
    "LOGNORM.DIST LOGNORMDIST(x, mean, sd, sums?=TRUE)": "NORM.DIST(LN(x), mean, sd, sums)/IF(sums, 1, x)",
    "LOGNORM.INV LOGINV(p, mean, sd)": "EXP(NORM.INV(p, mean, sd))",
    "STANDARDIZE(x, mean, sd)": "IF(sd>0, (x-mean)/sd, #NUM!)",
    "EXPON.DIST EXPONDIST(x, rate, sums?)": "IF(x<0, #NUM!, IF(sums, PEXP(x, rate), DEXP(x, rate)))",
    "WEIBULL.DIST WEIBULL(x, a, b, sums?)": "IF(x<0, #NUM!, IF(sums, PWEIBULL(x, a, b), DWEIBULL(x, a, b)))",
    "GAMMA.DIST GAMMADIST(x, a, b, sums?)": "IF(OR(x<0, b<=0), #NUM!, "
    "IF(sums, PGAMMA(x, a, 1/b), DGAMMA(x, a, 1/b)))",
    "GAMMA.INV GAMMAINV(p, a, b)": "IF(b>0, b*QGAMMA(p, a, 1), #NUM!)",
    "CHISQ.DIST(x, df, sums?)": "GAMMA.DIST(x, INT(df)/2, 2, sums)",
    "CHISQ.INV(p, df)": "GAMMA.INV(p, INT(df)/2, 2)",
    "T.DIST(x, df, sums?)": "IF(sums, PSTUDENT(x, INT(df), 0, 1), DSTUDENT(x, INT(df), 0, 1))",
    "T.INV(p, df)": "QSTUDENT(p, INT(df), 0, 1)",
    "BETA.DIST(x, a, b, sums?, low=0, high=1)": "IF(OR(x<low, x>high, low=high), #NUM!, "
    "LET(u, (x-low)/(high-low), IF(sums, PBETA(u, a, b), DBETA(u, a, b)/(high-low))))",
    "BETA.INV BETAINV(p, a, b, low=0, high=1)": "IF(AND(p>0, p<1, low<high), "
    "low+(high-low)*QBETA(p, a, b), #NUM!)",
    "POISSON.DIST POISSON(x, mean, sums?)": "IF(x<0, #NUM!, "
    "IF(sums, PPOIS(INT(x), mean), DPOIS(INT(x), mean)))",
    "BINOM.DIST BINOMDIST(k, n, p, sums?)": "IF(OR(k<0, INT(k)>n), #NUM!, "
    "IF(sums, PBINOM(INT(k), INT(n), p), DBINOM(INT(k), INT(n), p)))",
    "BINOM.INV CRITBINOM(n, p, alpha)": "IF(AND(p>0, p<1, alpha>0, alpha<1), "
    "QBINOM(alpha, INT(n), p), #NUM!)",
    # Lookups
    "RANK RANK.EQ(x, cells[], up=0)": 'IF(COUNTIF(cells, x)=0, x+#N/A, 1+COUNTIF(cells, IF(up, "<", ">")&x))',
    "RANK.AVG(x, cells[], up=0)": "RANK(x, cells, up)+(COUNTIF(cells, x)-1)/2",
    "VLOOKUP(key?, cells[], at, near?=TRUE)": "LET(found, MATCH(key, INDEX(cells, 0, 1), IF(near, 1, 0)), "
    "IF(at<1, found+#VALUE!, INDEX(cells, found, at)))",
    "HLOOKUP(key?, cells[], at, near?=TRUE)": "LET(found, MATCH(key, INDEX(cells, 1, 0), IF(near, 1, 0)), "
    "IF(at<1, found+#VALUE!, INDEX(cells, at, found)))",
    "LOOKUP(key?, cells[], results[]=0)": "LET(wide, COLUMNS(cells)>ROWS(cells), "
    "INDEX(IF(ROWS(results)*COLUMNS(results)>1, results, "
    "IF(wide, INDEX(cells, ROWS(cells), 0), INDEX(cells, 0, COLUMNS(cells)))), "
    "MATCH(key, IF(wide, INDEX(cells, 1, 0), INDEX(cells, 0, 1)), 1)))",
    "XLOOKUP(key?, cells[], results[], missing?=#N/A, mode=0, order=1)": "LET(at, "
    "XMATCH(key, cells, mode, order), "
    "found, IF(COLUMNS(cells)=1, INDEX(results, at, 0), INDEX(results, 0, at)), "
    "IF(ISNA(missing), found, IF(ISNA(key), key, IF(ISNA(at), missing, found))))",
}


class _Parameter(NamedTuple):
    name: str
    kind: str  # "", "?" or "[]"
    default: Node | None


@cache
def _parsed(head: str) -> tuple[list[_Parameter], Node]:
    found = re.findall(r"(\w+)(\?|\[\]|)(?:=([^,)]+))?", head.partition("(")[2])
    parameters = [
        _Parameter(name, kind, syntax.parse(text).root if text else None) for name, kind, text in found
    ]
    return parameters, syntax.parse(_DEFINITIONS[head]).root


def _defined(head: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    parameters, body = _parsed(head)
    if not sum(each.default is None for each in parameters) <= len(arguments) <= len(parameters):
        raise CannotFollowError("gives a function the wrong number of arguments")
    ranges, singles = {}, {}
    for at, (name, kind, default) in enumerate(parameters):
        node = arguments[at] if at < len(arguments) else default
        if node is OMITTED and name != "near":  # VLOOKUP(key, cells, 2,) is exact
            node = default or node
        assert node
        if kind == "[]":
            ranges[name] = tracing.array(node)
        else:
            singles[name, kind] = tracing.data(node)

    def as_number(case: Traced) -> Traced:
        return op.AS_NUMBER(case) if type(case) is Term and case.is_logical else tracing.as_number(case)

    def on_cells(*cells: Traced) -> Traced:
        pairs = zip(singles, cells, strict=True)
        values = {name: cell if kind else by_cases(as_number, cell) for (name, kind), cell in pairs}
        with tracing.setting(variables=ranges | values):
            return tracing.array(body)

    if list not in map(type, singles.values()):
        return on_cells(*singles.values())
    return elementwise(lambda *cells: as_block(tracing.read(on_cells(*cells)))[0][0], *singles.values())


RULES = {name: partial(_defined, head) for head in _DEFINITIONS for name in head.partition("(")[0].split()}
