"""From a claim to its verdict: shapes first, then the evaluator, then the prover."""

from everystep.checker.evaluator import examine
from everystep.checker.prover import prove
from everystep.checker.shapes import Shapes
from everystep.checker.text import text
from everystep.checker.theory import Theory
from everystep.checker.tree import Claim
from everystep.checker.verdicts import Judgement, LimitReached, Malformed, Verdict


def judge(claim: Claim, theory: Theory) -> Judgement:
    """Judge one step. It is proved only if the prover and the evaluator both accept it."""
    try:
        Shapes(theory).check(claim)
        finding = examine(claim, theory)
    except Malformed as error:
        return Judgement(Verdict.MALFORMED, str(error))
    except LimitReached as error:
        return Judgement(Verdict.UNKNOWN, str(error))
    except RecursionError:
        return Judgement(Verdict.UNKNOWN, "the limit on nesting was reached")
    if finding.verdict is not Verdict.TESTED or (proof := prove(claim, theory)) is None:
        return finding
    detail = "for every size and value"
    if proof.side_conditions:
        detail += ", provided that " + " and ".join(map(text, proof.side_conditions))
    return Judgement(Verdict.PROVED, detail, side_conditions=proof.side_conditions)
