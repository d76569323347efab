"""Prints what comes of each call for which Ceres itself would end the process."""

import ceres
import numpy as np
from fit import OPTIONS, Fit, Point, outcome


class Falling(ceres.LossFunction):
    def evaluate(self, squared_norm):
        return ceres.Rho(1, -1, 1)


fit, cost, spare = Fit(), Point(0, lambda: None), np.zeros(2)
add = fit.problem.add_residual_block
for call in (
    lambda: add(cost, [fit.curve]),
    lambda: add(cost, [fit.offset, fit.curve]),
    lambda: add(cost, [spare, spare[1:]]),
    lambda: add(cost, [spare, fit.curve[:1]]),
    lambda: add(cost, [np.zeros(4)[::2], fit.offset]),
    lambda: fit.problem.set_constant(spare),
    lambda: ceres.NormalPrior(np.eye(2), np.zeros(3)),
    lambda: ceres.NormalPrior(np.eye(2), spare).evaluate([spare], np.zeros(2), [np.zeros((1, 2))]),
    lambda: ceres.solve(fit.problem, ceres.SolverOptions(num_threads=0)),
    lambda: ceres.solve(Fit(Falling()).problem, OPTIONS),
):
    print(repr(outcome(call)))
fit.show("plain")
