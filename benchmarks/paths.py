"""Paths and cross-validation beside the peers, at equal accuracy: python -m benchmarks.paths [SUITE ...]."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import sparse_core as sc
from benchmarks.cases import Case, example, grouped, large_support, synthetic
from benchmarks.peers import Runner, runner
from benchmarks.timing import in_turn, milliseconds, print_table, seconds
from sparse_core.arrays import Vector
from sparse_core.model.penalties import Penalty

SEED = int(os.environ.get("BENCHMARK_SEED", "2027"))
ACCURACY = 1e-7
# A peer's search for its tolerance ends at a run this long; that time is then a lower bound.
_PATIENCE_SECONDS = 3.0
_TOLERANCES = [10.0**-power for power in range(2, 17)]
_DESIGNS = 20


@dataclass(frozen=True)
class Timing:
    """A peer at the loosest tolerance that is accurate enough, in turn with ours, and at its default."""

    ours: float
    milliseconds: float
    default: float
    accurate: bool

    @property
    def speed_up(self) -> float:
        return self.milliseconds / self.ours

    def __str__(self) -> str:
        return f"{'' if self.accurate else '>'}{_rounded(self.milliseconds)} ({_rounded(self.default)})"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _timer(run: Runner, action: str, tolerance: float | None) -> Callable[[], float]:
    return lambda: run(action, tolerance)[0]


def _objectives(case: Case, run: Runner, tolerance: float | None) -> tuple[float, Vector]:
    elapsed, table = run("solve", tolerance)
    if table.shape[1] < len(case.lambdas):
        return elapsed, np.full(len(case.lambdas), np.inf)
    table = table.transpose(1, 2, 0) if len(table) > 1 else table[0]
    return elapsed, case.objectives(table[:, 1:], table[:, 0])


def _time_peer(peer: str, case: Case, best: Vector, ours: Callable[[], object], action: str) -> Timing:
    with runner(peer, case) as run:
        run("time", _TOLERANCES[0])
        for tolerance in _TOLERANCES:
            elapsed, found = _objectives(case, run, tolerance)
            accurate = bool((found - best).max() <= ACCURACY * best[0])
            if accurate or elapsed > _PATIENCE_SECONDS:
                break
        is_slow = elapsed > _PATIENCE_SECONDS
        theirs = (lambda: elapsed) if is_slow else _timer(run, action, tolerance)
        mine, tight = in_turn(partial(seconds, ours), theirs)
        (default,) = in_turn(_timer(run, action, None), budget=0.5)
    return Timing(mine, tight, default, accurate and not (is_slow and action == "cv"))


def _our_path(case: Case) -> sc.Path:
    return sc.fit_path(case.X, case.y, case.lambdas, family=case.family, penalty=case.penalty)


def _our_objectives(case: Case) -> Vector:
    path = _our_path(case)
    return case.objectives(path.coef, path.intercept)


def _compare(case: Case, peers: Sequence[str], ours: Callable[[int], object], action: str) -> list[object]:
    """The case, our times on one thread and on two, each peer's, and the least speed-up."""
    # Our gaps certify that these are within 1e-8 of the best possible.
    best = _our_objectives(case)
    timings = [_time_peer(peer, case, best, partial(ours, 1), action) for peer in peers]
    with threadpool_limits(2):
        two = milliseconds(partial(ours, 2), 0.5)
    closest = min(timings, key=lambda timing: timing.speed_up)
    return [case.name, closest.ours, two, *timings, round(closest.speed_up, 1)]


def _floor(case: Case) -> float:
    """One BLAS product: XᵀX, or Xᵀ times 100 residuals for wide data."""
    X = case.X
    other = X if len(X) >= X.shape[1] else np.ones((len(X), 100))
    return milliseconds(lambda: other.T @ X, 0.2)


def _path_row(case: Case, peers: Sequence[str]) -> list[object]:
    return [*_compare(case, peers, lambda _: _our_path(case), "time"), _floor(case)]


def path_table(title: str, cases: Sequence[Case], peers: Sequence[str]) -> None:
    header = ["Case", "Ours", "2 threads", *peers, "Speed-up", "BLAS product"]
    print_table(title, header, (_path_row(case, peers) for case in cases))


def _lasso_cases() -> list[Case]:
    shapes = [(20_000, 200), (1000, 1000), (200, 10_000)]
    return [
        example("diabetes"),
        *(synthetic(*shape, SEED) for shape in shapes),
        synthetic(100, 5000, SEED, pairs=True),
    ]


def lasso() -> None:
    cases = [*_lasso_cases(), example("pd_speech"), large_support(SEED)]
    path_table("LASSO path", cases, ["glmnet", "adelie", "LARS", "sklearn CD", "celer"])


def _validation_row(case: Case) -> list[object]:
    def ours(threads: int) -> object:
        return sc.cross_validate(case.X, case.y, lambdas=case.lambdas, workers=1 if threads == 1 else None)

    return _compare(case, ["glmnet", "sklearn CD"], ours, "cv")


def validation() -> None:
    header = ["Case", "Ours", "2 threads", "cv.glmnet", "LassoCV", "Speed-up"]
    print_table("10-fold cross-validation", header, map(_validation_row, _lasso_cases()))


def families() -> None:
    examples = {"binomial": "breast_cancer", "poisson": "doctor_visits", "multinomial": "wine"}
    for family, name in examples.items():
        cases = [
            example(name, family),
            synthetic(5000, 100, SEED, family),
            synthetic(200, 5000, SEED, family),
        ]
        # adelie's multinomial penalty groups the classes, which is another model, and skglm has none.
        peers = ["glmnet"] if family == "multinomial" else ["glmnet", "adelie", "skglm"]
        path_table(f"{family.capitalize()} path", cases, peers)


def groups() -> None:
    cases = [grouped(200, 5000, SEED, adjacent) for adjacent in (False, True)]
    cases += [grouped(5000, 200, SEED), grouped(500, 500, SEED)]
    path_table("Group lasso path, groups of 5", cases, ["adelie", "celer", "skglm"])


def oscar() -> None:
    shapes = [(200, 2000), (2000, 100)]
    cases = [synthetic(rows, columns, SEED, penalty=sc.Oscar(1 / columns)) for rows, columns in shapes]
    cases.append(large_support(SEED, sc.Oscar(1 / 600)))
    path_table("OSCAR path", [example("diabetes", penalty=sc.Oscar(0.1)), *cases], ["sortedl1"])


def _excess(case: Case, run: Runner) -> Vector:
    return _our_objectives(case) / _objectives(case, run, None)[1] - 1


def _luck_row(penalty: Penalty) -> list[object]:
    means = []
    for seed in range(SEED + 1, SEED + 1 + _DESIGNS):
        case = synthetic(200, 2000, seed, penalty=penalty)
        with runner("skglm", case) as run:
            means.append(_excess(case, run).mean())
    return [penalty.label, *(f"{value:+.2%}" for value in (np.mean(means), min(means), max(means)))]


def _non_convex_rows() -> Iterator[list[object]]:
    for penalty in sc.MCP(), sc.SCAD(), sc.LHalf():
        cases = [synthetic(*shape, SEED, penalty=penalty) for shape in [(200, 2000), (2000, 200)]]
        for case in *cases, large_support(SEED, penalty):
            with runner("skglm", case) as run:
                excess = _excess(case, run)
                ours, theirs = in_turn(partial(seconds, partial(_our_path, case)), _timer(run, "time", None))
            tally = f"{(excess < -1e-6).sum()} / {(excess > 1e-6).sum()}"
            yield [
                f"{penalty.label} {case.name}",
                ours,
                theirs,
                theirs / ours,
                f"{excess.mean():+.2%}",
                tally,
            ]


def non_convex() -> None:
    header = ["Case", "Ours", "skglm, default", "Speed-up", "Our objective, mean", "λ where lower / higher"]
    print_table("Non-convex paths", header, _non_convex_rows())
    header = ["Penalty", "Our objective, mean", "Best design", "Worst design"]
    title = f"The same on {_DESIGNS} more designs of 200 x 2,000, since each ends in a local solution by luck"
    # skglm's L1/2 takes minutes on some designs.
    print_table(title, header, map(_luck_row, [sc.MCP(), sc.SCAD()]))


SUITES = {suite.__name__: suite for suite in (lasso, validation, families, groups, oscar, non_convex)}


def main(names: Sequence[str] = ()) -> None:
    # Loose tolerances make the peers warn.
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", sc.ConvergenceWarning)
    with threadpool_limits(1):
        for name in names or SUITES:
            SUITES[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
