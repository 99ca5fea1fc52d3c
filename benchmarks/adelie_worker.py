"""Times adelie on request, in its own environment. The protocol is described in peers.py."""

import sys
import time
from pathlib import Path

import adelie
import numpy as np


def main() -> None:
    folder, family, group_size = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    y, lambdas = np.fromfile(folder / "y"), np.fromfile(folder / "lambdas")
    X = np.fromfile(folder / "X").reshape(-1, len(y)).T
    options = {"lmda_path": lambdas, "early_exit": False, "progress_bar": False, "max_iters": 10**7}
    for request in sys.stdin:
        action, tolerance = request.split()
        accuracy = {} if tolerance == "None" else {"tol": float(tolerance), "irls_tol": float(tolerance)}
        start = time.perf_counter()
        groups = np.arange(0, X.shape[1], group_size)
        state = adelie.grpnet(X, getattr(adelie.glm, family)(y), groups=groups, **options, **accuracy)
        seconds = time.perf_counter() - start
        if action == "solve":
            np.column_stack([state.intercepts, state.betas.toarray()]).tofile(folder / "coef")
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
