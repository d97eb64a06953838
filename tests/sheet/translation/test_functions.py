"""Each translated function gives, in each draw, what `calc` gives for that draw's inputs."""

import re

import pytest

from bayes_xl.sheet.translation.rules.catalogue import RULES
from tests.hosts.xlsx.calc.books import Calculated, write
from tests.sheet.simulated import Simulated, as_array, down

INPUTS = {
    "A1": '=UNCERTAIN("dnorm", 1, 3)',
    "A2": '=UNCERTAIN("dunif", 0.05, 0.95)',
    "A3": '=UNCERTAIN("dbinom", 5, 0.5)',
    "A4": '=UNCERTAIN("dgamma", 8, A2 + 1)',
}
CELLS = {
    **INPUTS,
    "B1": ["=A1*2", "text", None, True, "=A4-3", 7, "=A1>0", '=IF(A1>1,A2,"")'],  # B1:B8, of every kind
    "C1": [-10, "=A4", "=A4*A2", 3, "=A1+4", "=SUBTOTAL(9,C1:C5)"],
    "D1": [0, 1, 2.5, 4, 10],
    "E1": ["low", "mid", "high", "top", "mid"],
    "F1": [45000, 45100, 45400, 45800, 46000],
    "G1": ['=IF(A1>2,"high",IF(A1>0,"mid","none"))', "=1/(A3-2)", "5", None, "=A3*0.1"],
    "H1": [9, 7, 4, 2, 0],
    "I1": down("=SUM($C$1:C{r})", 1, 5),
    "M1": ["kind", "mid", "low", "Midway", "=G1", "mid", "top"],  # a database
    "N1": ["cost", "=A1", "=A4", 3, "=A2*4", None, "=G2"],
    "P1": ["Kind", "mid", "low"],  # its criteria
    "Q1": ["cost", '=">"&A3', None],
    "R1": ["kind", '=IF(A1>1,"low","")'],
    "S1": ["kind", '="=low"'],
    **{f"{column}10": at * 2 for at, column in enumerate("ABCD")},
    **{f"{column}11": f"=A4+{at}" for at, column in enumerate("ABCD")},
}
GROUPS = {
    "operators": """
        -A1^2 | 2^-A1 | A1% | +A1 | A1^A3 | (A3-2)^(A3-2) | (A3-2)^-1 | A1^0.5 | A1^(1/3) | POWER(A4,A1)
        A1/(A3-2) | A1+G3 | A1+G4 | A1*B4 | (A1>0)+(A2>0.5) | A1<"a" | A1>TRUE | (A1>0)=TRUE | A3=G4
        G5=0.3 | G5>=0.3 | G5<>0.3 | G5<0.3 | A3<=2 | G1="MID" | G1&"!"="high!" | LEN(G1) | B8+1 | B8=""
        (G5-0.3) | G5-0.3 | 1/(A3*0.1+0.2-0.5) | 0*G2 | 1/G2 | G2>0 | EXP(A1*200) | VALUE(A1)""",
    "logic": """
        IF(A1>0,A2,A4) | IF(A3,1) | IF(A1>0,,3) | IF(A3=2,0,G2) | IF(G2>0,1,2) | IF(A1>0,G4,5)+1
        IF(D2,A1,1/0) | IFS(A1>3,1,A1>0,2) | IFS(A1>3,1,TRUE,A2) | SWITCH(A3,1,10,2,20,3,A1)
        SWITCH(G1,"mid",1,"high",A2,0) | CHOOSE(A3,10,A1,30) | CHOOSE(A4-2,1,2,3,4) | CHOOSE(2,A1,A2)
        SUM(CHOOSE(1+(A1>0),C1:C5,D1:D5)) | IFERROR(G2,A1) | IFERROR(SQRT(A1),-1) | IFERROR(B8*2,0)
        IFNA(G2,0) | IFNA(MATCH(A3,D1:D5,0),-1) | ISERROR(G2) | ISERR(G2) | ISNA(G2)
        ISNA(MATCH(A3,D1:D5,0)) | ISNUMBER(B8) | ISNUMBER(G2) | ISTEXT(B8) | ISNONTEXT(G1)
        ISLOGICAL(B7) | ISBLANK(A1) | NOT(A3) | NOT(A1>0) | N(B7) | N(B8) | AND(A1>0,A2>0.3)
        OR(A1>2,A3=2,FALSE) | AND(B1:B8) | OR(B7) | AND(A1>0,G2>0) | LET(x,A1+1,y,x*x,y-x)
        LAMBDA(x,x*A2)(A1) | IF(A1>0,A2>0.5,FALSE) | IF(A1>0,A2>0.5,3)=TRUE | IFERROR(IF(A1>0,NA(),1),2)
        LEN(IFERROR(G1,"x"))""",
    "folds": """
        SUM(B1:B8) | SUM(A1,B7,"3",B4) | SUM(A1>0,TRUE) | SUM(G1:G5) | MIN(B1:B8) | MAX(B1:B8)
        MAX(0,A1) | MAX(B8) | MIN(B7:B8) | AVERAGE(B1:B8) | AVERAGE(B8) | PRODUCT(B1:B8)
        COUNT(B1:B8,G1:G5) | SUMSQ(B1:B8,A2) | I5 | I3 | SUMPRODUCT(C1:C5,D1:D5)
        SUMPRODUCT((C1:C5>3)*D1:D5) | SUMPRODUCT(B1:B5,C1:C5) | SUMPRODUCT(--(C1:C5>3))
        SUMXMY2(C1:C5,D1:D5) | SUMXMY2(B1:B5,C1:C5) | STDEV(C1:C5) | STDEV.S(C1:C5) | STDEV.P(C1:C5)
        VAR(C1:C5) | STDEVP(C1:C5) | VAR.S(B1:B7) | VAR.P(C1:C5) | VARP(C1:C5) | DEVSQ(C1:C5) | SUM(C:C)
        MEDIAN(C1:C5) | LARGE(C1:C5,2) | PERCENTILE(D1:D5,A2) | SUM(MMULT(TRANSPOSE(C1:C5),D1:D5))
        RANK(C2,C1:C5) | RANK.EQ(C5,C1:C5,1) | SUM(OFFSET(C1,1,0,3)) | SUM(C1:INDEX(C1:C5,3))
        INDIRECT("A"&2)*2
        MIN(IF(A1>0,G4,A4),9) | SUM(IF(A1>0,B2,A4),1) | AVERAGE(INDEX(B1:B7,A3+1),1)
        SUM(IF(A1>0,"2",A4)) | MIN(IFERROR(IF(A1>0,G4,1/0),A4),9) | MEDIAN(0,A1,A4) | SUBTOTAL(109,C1:C6)
        SUBTOTAL(4,B1:B8)""",
    "selections": """
        AGGREGATE(9,6,G1:G5) | AGGREGATE(9,4,G1:G5) | AGGREGATE(9,0,C1:C6) | AGGREGATE(9,4,C1:C6,D1:D5)
        AGGREGATE(1,6,G1:G5) | AGGREGATE(3,6,G1:G5) | AGGREGATE(7,6,N2:N7) | AGGREGATE(12,6,N2:N7)
        AGGREGATE(14,6,N2:N7,2) | AGGREGATE(15,6,C1:C5/(C1:C5>3),1) | AGGREGATE(16,6,G1:G5,A2)
        SUBTOTAL(7,C1:C6) | SUBTOTAL(3,B1:B8) | COUNTA(G1:G5,A1) | RANK.AVG(3,C1:C5) | STDEV(B1:B8)
        DSUM(M1:N7,"cost",P1:P2) | DSUM(M1:N7,2,P1:Q3) | DSUM(M:N,"COST",Q1:Q2) | DSUM(M1:N7,"cost",R1:R2)
        DAVERAGE(M1:N7,2,P1:Q2) | DCOUNT(M1:N7,2,P1:Q3) | DCOUNT(M1:N7,,P1:P2) | DCOUNTA(M1:N7,1,Q1:Q2)
        DMAX(M1:N7,2,P1:Q3) | DMIN(M1:N7,2,P1:P3) | DPRODUCT(M1:N7,2,P1:Q2) | DSTDEV(M1:N7,2,P1:Q3)
        DSTDEVP(M1:N7,2,P1:P2) | DVAR(M1:N7,2,P1:Q2) | DVARP(M1:N7,2,Q1:Q2) | DGET(M1:N7,2,S1:S2)
        DGET(M1:N7,2,P1:Q2) | ISERR(DSUM(M1:N7,"price",P1:P2))""",
    "criteria": """
        SUMIF(E1:E5,"mid",C1:C5) | SUMIF(C1:C5,">3") | SUMIF(C1:C5,"<>3",D1:D5)
        SUMIF(D1:D5,">"&A1,C1:C5) | SUMIF(D1:D5,A3,C1:C5) | SUMIF(E1:E5,G1,D1:D5) | SUMIF(E:E,"m*",C:C)
        SUMIF(E1:E5,"mid",C1) | SUMIFS(C1:C5,E1:E5,"<>low",C1:C5,"<=5") | COUNTIF(B1:B8,">0")
        COUNTIF(B1:B8,TRUE) | COUNTIF(G1:G5,"mid") | COUNTIF(G1:G5,"<>1")
        COUNTIFS(C1:C5,">0",D1:D5,"<"&A4) | AVERAGEIF(C1:C5,">5") | COUNTIF(B1:B8,"")
        AVERAGEIFS(D1:D5,C1:C5,">4") | MAXIFS(C1:C5,D1:D5,"<"&A1) | MINIFS(D1:D5,C1:C5,">4")""",
    "rounding": """
        ROUND(A1,1) | ROUND(A1*100,-1) | ROUND(A3*0.335,2) | ROUND(A1,A3) | ROUNDUP(A1,1)
        ROUNDDOWN(A1,1) | ROUNDUP(G5,1) | INT(A1) | TRUNC(A1) | TRUNC(A1,1) | MOD(A1,2) | MOD(A4,-1.5)
        MOD(A1,A3-2) | SIGN(A1) | QUOTIENT(A1,A2) | MROUND(A1,0.25) | CEILING(A1,0.5) | CEILING(A1,-2)
        FLOOR(A1,0.5) | FLOOR(A1,A3-2) | CEILING.MATH(A1) | CEILING.MATH(A1,2,1) | CEILING.PRECISE(A1,-2)
        ISO.CEILING(A1) | FLOOR.MATH(A1,2) | FLOOR.MATH(A1,2,1) | FLOOR.PRECISE(A1) | FLOOR(G5,0.1)
        EVEN(A1) | ODD(A1) | ISEVEN(A3) | ISODD(A1) | ABS(A1)""",
    "logs and angles": """
        EXP(A1) | LN(A1) | LN(A3-1) | LOG10(A4) | LOG(A4) | LOG(A4,2) | LOG(8,A3) | SQRT(A1) | SIN(A1)
        COS(A1) | TAN(A1) | ASIN(A1/3) | ACOS(A2) | ATAN(A1) | ATAN2(A1,A4-5) | ATAN2(A3-2,A1) | SINH(A1)
        COSH(A1) | TANH(A1) | ASINH(A1) | ACOSH(A1+1) | ATANH(A2) | COT(A1) | SEC(A1) | CSC(A1)
        DEGREES(A1) | RADIANS(A1) | GAMMALN(A1) | GAMMALN.PRECISE(A4) | ERF(A1) | ERF(A2,A4)
        ERF.PRECISE(A1) | ERFC(A1) | ERFC.PRECISE(A2) | FACT(A3)""",
    "distributions": """
        NORM.DIST(A1,1,A4,TRUE) | NORMDIST(2,A1,A1,FALSE) | NORM.S.DIST(A1,TRUE) | NORM.S.DIST(A1,0)
        NORMSDIST(A1) | NORM.INV(A2,A1,2) | NORMINV(A1/3,0,1) | NORM.S.INV(A2) | NORMSINV(A2)
        LOGNORM.DIST(A1,0,A4,TRUE) | LOGNORM.DIST(A4,A1,2,FALSE) | LOGNORMDIST(A4,1,2)
        LOGNORM.INV(A2,1,2) | LOGINV(A2,A1,1) | T.INV(A2,A4) | STANDARDIZE(A1,1,A4)
        EXPON.DIST(A1,A2,TRUE) | EXPONDIST(A4,A2,FALSE) | WEIBULL.DIST(A4,2,5,TRUE)
        WEIBULL(3,A4,4,FALSE) | GAMMA.DIST(A1,A4,2,TRUE) | GAMMADIST(A4,3,A2,FALSE) | GAMMA.INV(A2,A4,2)
        GAMMAINV(A2,2,3) | CHISQ.DIST(A4,3,TRUE) | CHISQ.INV(A2,3) | T.DIST(A1,A4,TRUE)
        T.DIST(A1,3,FALSE) | BETA.DIST(A2,2,A4,TRUE) | BETA.DIST(A1,2,3,FALSE,-2,5) | BETA.INV(A2,A4,2)
        BETAINV(A2,2,3,1,5) | POISSON.DIST(A3,A4,TRUE) | POISSON(A4,3,FALSE) | BINOM.DIST(A3,6,A2,TRUE)
        BINOMDIST(A3,3,A2,FALSE) | BINOM.INV(20,A2,0.4) | CRITBINOM(20,0.3,A2) | DNORM(A1,0,2)
        PGAMMA(A1,2,A2) | QBETA(A2,2,3) | PNORM(A1) | NORM_DIST(A1,0,1,TRUE) | F.DIST.RT(A4,3,5)""",
    "lookups": """
        INDEX(C1:C5,A3) | INDEX(C1:C5,A4) | INDEX(C1:D5,A3+1,2) | INDEX(C1:D5,2,1+(A1>0))
        INDEX(C1:D5,A4,A4/3+1) | INDEX(A11:D11,A3+1) | INDEX(C1:C5,2) | SUM(INDEX(C1:D5,A4,0))
        MATCH(A1,D1:D5) | MATCH(A3,D1:D5,0) | MATCH(A4,H1:H5,-1) | MATCH(A4,H1:H5,1) | MATCH(G1,E1:E5,0)
        MATCH(MAX(C1:C5),C1:C5,0) | MATCH(0,I1:I5) | MATCH(4,C1:C5,1) | MATCH(TRUE,INDEX(I1:I5>0,0),0)
        INDEX(C1:C5,MATCH(A1,D1:D5,1)) | VLOOKUP(A1,D1:F5,3) | VLOOKUP(A3,D1:F5,3,FALSE)
        VLOOKUP(A3,D1:F5,3,) | ISERR(VLOOKUP(A3,D1:F5,4)) | VLOOKUP(G1,E1:F5,2,0)
        VLOOKUP(A1,D1:E5,2)="mid" | VLOOKUP(A4,D:F,3) | VLOOKUP(3,C1:D5,2,0) | HLOOKUP(A1,A10:D11,2)
        HLOOKUP(4,A10:D11,2,FALSE) | LOOKUP(A1,D1:D5,C1:C5) | LOOKUP(A4,A10:D11)
        LOOKUP(A3,{0,2,4},{5,6,7}) | XMATCH(A3,D1:D5) | XMATCH(A1,H1:H5,1) | XMATCH(4,C1:C5,-1)
        XLOOKUP(A3,D1:D5,C1:C5) | XLOOKUP(A3,D1:D5,C1:C5,A1) | XLOOKUP(A1,D1:D5,F1:F5,0,-1)
        XLOOKUP(G1,E1:E5,D1:D5,-1,0,-1) | XLOOKUP(A4,A10:D10,A11:D11,,1) | XLOOKUP("top",E1:E5,C1:C5)
        SUM(TAKE(C1:C5,2)) | SUM(DROP(C1:C5,-1)) | SUM(FILTER(C1:C5,E1:E5="mid"))""",
    "finance": """
        NPV(0.08,C1:C5) | NPV(A2,D1:D5) | NPV(A2,A1,B1:B7,4) | XNPV(0.1,C1:C5,F1:F5)
        XNPV(A2,C1:C5,F1:F5) | IRR(C1:C4) | IRR(C1:C5,0.3) | PMT(A2/10,12,A4)
        PMT((A3-2)/100,12,100,5,1) | PV(A2,A4,-10) | PV(0,5,A1,3,1) | FV(A2,10,A1,100,1) | FV(0.05,A3,-1)
        IPMT(A2,3,10,A4) | IPMT(0.1,A3,4,100,10,1) | PPMT(A2,2,10,100,,1) | SLN(A4,1,A3)
        EFFECT(A1,A4)
        NPER(A2/10,-20,100) | MIRR(C1:C5,0.1,0.12)""",
}
# The model language has no quantiles or searches, one kind of error, and compares to the last bit.
NOT_IN_LANGUAGE = r"MEDIAN\(C|LARGE|PERCENTILE|FACT|INV|CRIT|QBETA|F\.DIST|IRR|NPER|XMATCH\(4|\(1/3\)|PNORM"
NOT_IN_LANGUAGE += r"|AGGREGATE\(1[2-9]|Q1:Q2"
NOT_IN_LANGUAGE += r"|POISSON|BINOM|IS(ERR|NA)\(G2|A1\^A3|G5[<>=]|D:F|G4,1/0|ISERR\(V|\)\^\("


def formulas_of(group):
    return [
        f"={text.strip()}"
        for line in GROUPS[group].splitlines()
        for text in line.split(" | ")
        if text.strip()
    ]


def simulate(folder, formulas):
    outputs = {f"K{row}": formula for row, formula in enumerate(formulas, 1)}
    return Simulated(folder, CELLS | outputs, f"K1:K{len(formulas)}"), list(outputs)


@pytest.mark.parametrize("group", GROUPS)
def test_draws_equal_calc(tmp_path, group):
    simulated, outputs = simulate(tmp_path, formulas_of(group))
    assert simulated.fit, simulated.status
    assert simulated.differences_from_calc(INPUTS, outputs, count=25) == []


@pytest.mark.parametrize("group", GROUPS)
def test_the_model_text_gives_the_same_draws(tmp_path, group):
    formulas = [formula for formula in formulas_of(group) if not re.search(NOT_IN_LANGUAGE, formula)]
    simulated, _ = simulate(tmp_path, formulas)
    assert simulated.fit, simulated.status
    assert [formulas[int(name[1:]) - 1] for name in simulated.differences_from_text()] == []


def test_every_rule_is_tried():
    tried = set(re.findall(r"[A-Z][A-Z0-9.]*(?=\()|[-%]", " ".join(GROUPS.values())))
    assert set(RULES) - tried == set()


def test_a_search_stops_at_its_key_in_unsorted_cells_and_n_takes_a_first_cell(tmp_path):
    cells = INPUTS | {"B1": [0, 1, "=A3", "=A3-1", 2, "=A3"]}
    cells |= {"K1": ["=MATCH(2,B1:B6)", "=MATCH(A3,B1:B6)", "=MATCH(3,B1:B5)", "=SUMPRODUCT(N(B3:B6))"]}
    assert Simulated(tmp_path, cells, "K1:K4").differences_from_calc(["A3"], ["K1", "K2", "K3", "K4"]) == []


def test_arrays_spill_and_are_read(tmp_path):
    cells = INPUTS | {
        "D1": [1, 2, 3, 4],
        "B1": as_array("=IF(D1:D4>A3,D1:D4*A1,A2)", "B1:B4"),
        "C1": "=SCAN(0,SEQUENCE(4),LAMBDA(a,b,a*A2+b))",
        "K1": ["=SUM(B1:B4)", "=B3", "=SUM(C1#)", "=C4", "=SUM(MAP(C1#,LAMBDA(x,MAX(x,A1))))"],
    }
    simulated = Simulated(tmp_path, cells, "K1:K5")
    assert simulated.differences_from_calc(["A1", "A2", "A3"], [f"K{row}" for row in range(1, 6)]) == []
    assert simulated.differences_from_text() == []


def test_a_criterion_may_be_a_formula_but_not_one_for_each_record(tmp_path):
    cells = {"A1": ["cost", 1, 2, 4], "B1": ["cost", '=">"&A2'], "C1": ["over 1", "=A2>1"]}
    cells["D1"] = ["=DSUM(A1:A4,1,B1:B2)", "=DSUM(A1:A4,1,C1:C2)"]
    book = Calculated(write(tmp_path / "criteria.xlsx", cells))
    assert (book["D1"], book["D2"]) == (6, None)
