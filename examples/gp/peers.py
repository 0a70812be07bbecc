#!/usr/bin/env python3
"""Checks einkorn-gp against scikit-learn and GPy on random problems, and times `eval` beside scikit-learn.

It needs `pip install scikit-learn GPy`, and GNU time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import GPy
import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from threadpoolctl import threadpool_limits

Array: TypeAlias = NDArray[np.float64]
Json = dict[str, Any]
SMOOTHNESS = {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5, "rbf": None}
TOLERANCE = 1e-8


@dataclass
class Problem:
    """With several tasks, the last input is the task."""

    x: Array
    y: Array
    test: Array
    params: Json

    def write(self, folder: Path) -> None:
        names = [f"x{input}" for input in range(self.x.shape[1])]
        if self.params["kernel"] == "lcm":
            names[-1] = "task"
        train = np.column_stack([self.x, self.y])
        np.savetxt(folder / "train.csv", train, "%.17g", ",", header=",".join([*names, "y"]), comments="")
        np.savetxt(folder / "test.csv", self.test, "%.17g", ",", header=",".join(names), comments="")
        (folder / "params.json").write_text(json.dumps(self.params))


def single(random: np.random.Generator, kernel: str, rows: int, inputs: int) -> Problem:
    units = 10 ** random.uniform(-3, 3, inputs)
    x = random.uniform(size=(rows + 600, inputs))
    waves = np.sin(x[:rows] @ random.normal(size=(inputs, 3)) * random.uniform(1, 12) / inputs).sum(axis=1)
    size = 10 ** random.uniform(-2, 3)
    y = size * (waves + random.uniform(0.02, 0.3) * random.normal(size=rows))
    scales = (units * random.uniform(0.2, 2, inputs)).tolist()
    params = {"kernel": kernel, "variance": 1.5 * size**2, "lengthscales": scales, "noise": 0.05 * size**2}
    return Problem(x[:rows] * units, y, x[rows:] * units, params)


def multitask(random: np.random.Generator, rows: int, inputs: int, tasks: int, latents: int) -> Problem:
    x = np.column_stack([random.uniform(size=(rows + 50, inputs)), random.integers(tasks, size=rows + 50)])
    y = np.sin(4 * x[:rows, 0]) * (x[:rows, -1] - 1.5) + 0.1 * random.normal(size=rows)
    params = {
        "kernel": "lcm",
        "num_tasks": tasks,
        "num_latent": latents,
        "lengthscales": random.uniform(0.2, 2, (latents, inputs)).tolist(),
        "variance": random.uniform(0.5, 2, latents).tolist(),
        "kappa": random.uniform(0.01, 0.3, (latents, tasks)).tolist(),
        "noise": random.uniform(0.01, 0.1, tasks).tolist(),
        "w": random.normal(size=(latents, tasks)).tolist(),
    }
    return Problem(x[:rows], y, x[rows:], params)


def regressor(problem: Problem, restarts: int | None = None) -> GaussianProcessRegressor:
    """At the problem's parameters, or with restarts fitted within a factor of 1000 of them."""
    params, nu = problem.params, SMOOTHNESS[problem.params["kernel"]]
    variance, scales, noise = (np.array(params[name]) for name in ("variance", "lengthscales", "noise"))
    bounds = np.outer(scales, [1e-3, 1e3])
    shape = kernels.RBF(scales, bounds) if nu is None else kernels.Matern(scales, bounds, nu=nu)
    signal = kernels.ConstantKernel(float(variance), (variance / 1e3, variance * 1e3)) * shape
    kernel = signal + kernels.WhiteKernel(float(noise), (noise / 1e3, noise * 1e3))
    search = {"optimizer": None} if restarts is None else {"n_restarts_optimizer": restarts, "random_state": 0}
    return GaussianProcessRegressor(kernel, alpha=0, **search).fit(problem.x, problem.y)


def by_scikit_learn(problem: Problem) -> Json:
    model = regressor(problem)
    likelihood, gradient = model.log_marginal_likelihood(model.kernel_.theta, eval_gradient=True)
    mean, deviation = model.predict(problem.test, return_std=True)
    variance = deviation**2 - problem.params["noise"]
    return {"log_marginal_likelihood": likelihood, "gradient": gradient, "mean": mean, "variance": variance}


def by_gpy(problem: Problem) -> Json:
    params, inputs, tasks = problem.params, problem.x.shape[1] - 1, problem.params["num_tasks"]
    shapes, mixes = [], []
    for scales, variance, kappa, w in zip(params["lengthscales"], params["variance"], params["kappa"], params["w"]):
        shapes.append(GPy.kern.RBF(inputs, variance, scales, ARD=True))
        mixes.append(GPy.kern.Coregionalize(1, tasks, W=np.c_[w], kappa=np.array(kappa), active_dims=[inputs]))
    kernel = GPy.kern.Add([shape * mix for shape, mix in zip(shapes, mixes)])
    # GPy adds 1e-8 to the diagonal.
    noises = [GPy.likelihoods.Gaussian(variance=noise - 1e-8, name=f"n{t}") for t, noise in enumerate(params["noise"])]
    index = {"output_index": problem.x[:, -1:].astype(int)}
    model = GPy.core.GP(problem.x, np.c_[problem.y], kernel, GPy.likelihoods.MixedNoise(noises), Y_metadata=index)
    shapes, mixes = ([product.parts[k] for product in model.kern.parts] for k in (0, 1))
    positive = [*(s.lengthscale for s in shapes), *(s.variance for s in shapes), *(mix.kappa for mix in mixes)]
    early, late = ([np.ravel(p.gradient * p.values) for p in part] for part in (positive, [mix.W for mix in mixes]))
    gradient = np.concatenate([*early, model.likelihood.gradient * params["noise"], *late])
    mean, variance = (column.ravel() for column in model.predict_noiseless(problem.test))
    return {"log_marginal_likelihood": model.log_likelihood(), "gradient": gradient, "mean": mean, "variance": variance}


def einkorn(command: list[str], folder: Path) -> Json:
    done = subprocess.run([*command, "--json"], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    report: Json = json.loads(done.stdout)
    return report | {"gradient": list(report.get("gradient", {}).values())}


def difference(found: Json, expected: Json, tolerance: float = TOLERANCE) -> float:
    """The worst of any field, as a share of that field's largest number or of 1."""
    worst = max(np.abs(found[key] - want).max() / max(1, np.abs(want).max()) for key, want in expected.items())
    if not worst <= tolerance:
        sys.exit(f"einkorn-gp is off by {worst:.1e}")
    return float(worst)


def compare(program: str, folder: Path) -> None:
    random, worst = np.random.default_rng(1), 0.0
    for number in range(30):
        rows, inputs = int(random.integers(1, 400)), int(random.integers(2, 12))
        if number % 3:
            problem = single(random, list(SMOOTHNESS)[number % 4], rows, inputs)
        else:
            problem = multitask(random, rows + 40, inputs, int(random.integers(2, 6)), int(random.integers(2, 5)))
        problem.write(folder)
        expected = by_scikit_learn(problem) if number % 3 else by_gpy(problem)
        for backend in ("serial", "rayon", "opencl"):
            command = [program, "eval", "train.csv", "--params=params.json", "--test=test.csv", "--backend", backend]
            worst = max(worst, difference(einkorn(command, folder), expected))
    print(f"30 problems agree with scikit-learn and GPy on three backends, within {worst:.1e}")

    gains, seconds = [], np.zeros(2)
    for number in range(16):
        problem = single(random, list(SMOOTHNESS)[number % 4], int(random.integers(20, 150)), 1 + number // 4)
        problem.write(folder)
        start = time.perf_counter()
        found = einkorn([program, "fit", "train.csv", "--kernel", problem.params["kernel"], "--backend=serial"], folder)
        middle = time.perf_counter()
        gains.append(found["log_marginal_likelihood"] - regressor(problem, 5).log_marginal_likelihood_value_)
        seconds += [middle - start, time.perf_counter() - middle]
    print(f"16 fits reach scikit-learn's likelihood {min(gains):+.4f} to {max(gains):+.4f},", end=" ")
    print(f"in {seconds[0]:.1f} s against {seconds[1]:.1f}")
    if min(gains) < -0.01:
        sys.exit("a fit is worse than scikit-learn's")


def mauna_loa(program: str, folder: Path) -> None:
    """scikit-learn's model of carbon dioxide, on 521 months of that shape. Its time is in years, and ours in days."""
    random, year = np.random.default_rng(3), 365.25
    dates = np.arange("1958-03", "2001-08", dtype="datetime64[M]").astype("datetime64[D]")
    years = dates.astype(float)[:, None] / year
    season = kernels.ExpSineSquared(1, 1, periodicity_bounds="fixed")
    start = 50**2 * kernels.RBF(50) + 2**2 * kernels.RBF(100) * season + 0.5**2 * kernels.RationalQuadratic(1, 1)
    start += 0.1**2 * kernels.RBF(0.1) + kernels.WhiteKernel(0.1**2)
    truth = start.clone_with_theta(start.theta + 0.3 * random.normal(size=len(start.theta)))
    y = np.linalg.cholesky(truth(years)) @ random.normal(size=len(years))
    rows = (f"{date},{float(value)}\n" for date, value in zip(dates, 340 + y - y.mean()))
    (folder / "co2.csv").write_text("".join(["date,co2\n", *rows]))

    formula = f"rbf + rbf * periodic(period={year}) + rq + rbf"
    command = [program, "fit", "co2.csv", "--kernel", formula, "--prior-mean=sample", "--backend=serial"]
    begun = time.perf_counter()
    found = einkorn(command, folder)
    middle = time.perf_counter()
    model = GaussianProcessRegressor(start, alpha=0, n_restarts_optimizer=0).fit(years, y - y.mean())
    ours, theirs = found["log_marginal_likelihood"], model.log_marginal_likelihood_value_
    print(f"Mauna Loa: six starts reach {ours:.3f} in {middle - begun:.1f} s,", end=" ")
    print(f"and scikit-learn's one reaches {theirs:.3f} in {time.perf_counter() - middle:.1f}")

    terms = found["params"]["terms"]
    variances = [term["variance"] for term in terms]
    trend, decay, cycle, middling, short = (factor for term in terms for factor in term["factors"])
    scales = [factor["lengthscales"][0] / year for factor in (trend, decay, middling, short)]
    fitted = [variances[0], scales[0], variances[1], scales[1], *cycle["lengthscales"], variances[2]]
    fitted += [middling["alpha"], scales[2], variances[3], scales[3], found["params"]["noise"]]
    difference(found, {"log_marginal_likelihood": model.log_marginal_likelihood(np.log(fitted))}, 1e-6)
    if ours < theirs - 0.01:
        sys.exit("the fit is worse than scikit-learn's")


def race(program: str, folder: Path, kernel: str, rounds: int) -> None:
    rows, peak = 2000, folder / "peak"
    problem = single(np.random.default_rng(2), kernel, rows, 8)
    problem.write(folder)
    model, times = regressor(problem), []
    for _ in range(rounds):
        start = time.perf_counter()
        found = einkorn(["time", "-f%M", f"-o{peak}", program, "eval", "train.csv", "--params=params.json"], folder)
        middle = time.perf_counter()
        likelihood, gradient = model.log_marginal_likelihood(model.kernel_.theta, eval_gradient=True)
        times.append((middle - start, time.perf_counter() - middle))
        difference(found, {"log_marginal_likelihood": likelihood, "gradient": gradient})
    ours, theirs = (statistics.median(column) for column in zip(*times))
    ratios, memory = [b / a for a, b in times], 1024 * int(peak.read_text())
    print(f"{kernel:9} {ours:.3f} s against {theirs:.3f}: {statistics.median(ratios):.1f} times as fast", end=" ")
    print(f"({min(ratios):.1f} to {max(ratios):.1f}), in {memory / 1e6:.0f} MB or {memory / 8 / rows**2:.1f} matrices")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of einkorn-gp")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", choices=["compare", "race"])
    options = parser.parse_args()
    program = str(options.program.resolve())
    # scikit-learn warns of each parameter that ends on a bound.
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if options.only != "race":
            compare(program, Path(folder))
            mauna_loa(program, Path(folder))
        if options.only != "compare":
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            for kernel in ("rbf", "matern52"):
                race(program, Path(folder), kernel, options.rounds)


if __name__ == "__main__":
    main()
