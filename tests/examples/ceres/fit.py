"""Fits y = exp(a x + b) + c, and prints a, b, c, the cost and the iterations."""

import asyncio
import dataclasses
import gc
import math
import os
import signal
import threading

import ceres
import ferrule
import numpy as np

OPTIONS = ceres.SolverOptions(
    linear_solver_type=ceres.LinearSolverType.DENSE_QR, function_tolerance=1e-9
)
THREADED = dataclasses.replace(OPTIONS, num_threads=2)


class Point(ceres.CostFunction):
    def __init__(self, i, visit):
        super().__init__(1, [2, 1])
        self.x, self.visit = i / 20, visit
        self.y = math.exp(0.3 * self.x + 0.1) + 0.5 + 0.1 * math.sin(37 * i) + 3 * (i % 17 == 0)

    def evaluate(self, parameters, residuals, jacobians):
        self.visit()
        (a, b), (c,) = parameters
        growth = math.exp(a * self.x + b)
        residuals[0] = growth + c - self.y
        for jacobian, row in zip(jacobians, ([growth * self.x, growth], [1]), strict=True):
            if jacobian is not None:
                jacobian[0] = row
        return True


class Logarithm(ceres.LossFunction):
    def __init__(self, visit=lambda: None):
        super().__init__()
        self.visit = visit

    def evaluate(self, squared_norm):
        self.visit()
        total = 1 + squared_norm
        return ceres.Rho(math.log(total), 1 / total, -1 / total**2)


class Watcher(ceres.IterationCallback):
    """Acts after the second iteration, and notes the last."""

    def __init__(self, action):
        super().__init__()
        self.action, self.last = action, None

    def __call__(self, summary):
        self.last = summary.iteration
        if self.last == 2:
            self.action()
        return ceres.Verdict.PROCEED


class Fit:
    """Only the problem holds the cost functions and the loss."""

    def __init__(self, loss=None, visit=lambda: None, points=100):
        self.curve, self.offset, self.problem = np.zeros(2), np.zeros(1), ceres.Problem()
        for i in range(points):
            self.problem.add_residual_block(Point(i, visit), [self.curve, self.offset], loss)

    def show(self, name, options=OPTIONS):
        gc.collect()
        summary = ceres.solve(self.problem, options)
        print(f"{name}:", *self.curve, *self.offset, summary.final_cost, len(summary.iterations))
        self.problem.close()


def on_worker(action):
    """Acts on Ceres's threads. The caller's waits for one, so that it cannot do all the work."""
    caller, arrived = threading.current_thread(), threading.Event()

    def visit():
        if threading.current_thread() is not caller:
            arrived.set()
            action()
        assert arrived.wait(60)

    return visit


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except BaseException as error:
        return error.with_traceback(None)


def fits():
    Fit().show("plain")
    with ceres.HuberLoss(0.2) as loss:
        huber = Fit(loss)
    huber.show("huber")
    Fit(Logarithm()).show("own loss")
    Fit(ceres.ScaledLoss(Logarithm(), 2), on_worker(lambda: None)).show("threads", THREADED)
    prior, fixed = Fit(), Fit()
    weights = np.array([[30.0, 10], [0, 20]])
    prior.problem.add_residual_block(ceres.NormalPrior(weights, [0.2, 0.4]), [prior.curve])
    prior.show("prior")
    fixed.problem.set_constant(fixed.offset)
    fixed.show("fixed")


def errors():
    mine = KeyError("mine")

    def fail():
        raise mine

    found = [
        outcome(ceres.solve, Fit(visit=fail).problem, OPTIONS),
        outcome(ceres.solve, Fit(visit=on_worker(fail)).problem, THREADED),
        outcome(
            ceres.solve, Fit(ceres.ScaledLoss(Logarithm(on_worker(fail)), 2)).problem, THREADED
        ),
    ]
    again = Fit()
    found.append(outcome(ceres.solve, again.problem, OPTIONS, [Watcher(fail)]))
    print("own errors:", sum(error is mine for error in found))
    again.show("after an error")
    mine.__traceback__ = None


async def cancel(fit):
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    def ask():
        loop.call_soon_threadsafe(solving.cancel)
        cancelled.wait()

    watcher = Watcher(ask)
    solving = asyncio.create_task(ceres.solve_async(fit.problem, OPTIONS, [watcher]))
    await asyncio.wait([solving])
    cancelled.set()
    assert solving.cancelled()
    return watcher


def stops():
    # A shell's background jobs start with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    fit = Fit()
    watcher = Watcher(lambda: os.kill(os.getpid(), signal.SIGINT))
    assert isinstance(outcome(ceres.solve, fit.problem, OPTIONS, [watcher]), KeyboardInterrupt)
    print("stopped at:", watcher.last, asyncio.run(cancel(fit)).last)
    fit.show("after a stop")


def loop():
    for turn in range(300):
        fit = Fit(ceres.ScaledLoss(Logarithm(), 2), points=5)
        ceres.solve(fit.problem, dataclasses.replace(THREADED, max_num_iterations=3))
        failing = Fit(visit=lambda: 1 / 0, points=2)
        assert isinstance(outcome(ceres.solve, failing.problem, THREADED), ZeroDivisionError), turn


if __name__ == "__main__":
    for step in fits, errors, stops, loop:
        step()
    gc.collect()
    print("alive:", ferrule.live().objects)
