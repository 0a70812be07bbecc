#!/usr/bin/env python3
"""Tunes test functions with einkorn-tune and with Optuna's TPE, and prints the median best of each.

It fails if TPE does better in more than a quarter of the comparisons. It needs `pip install optuna`, and awk.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import optuna

BUDGETS = (20, 50)
PI = repr(math.pi)
WELLS = [
    (1.0, [10, 3, 17, 3.5, 1.7, 8], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
    (1.2, [0.05, 10, 17, 0.1, 8, 14], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
    (3.0, [3, 3.5, 1.7, 10, 17, 8], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.665]),
    (3.2, [17, 8, 0.05, 10, 0.1, 14], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
]


@dataclass
class Function:
    """Its formula is of x0, x1 and so on, in what awk and Python share, with ^ for a power."""

    name: str
    ranges: list[tuple[float, float]]
    formula: str

    def __call__(self, x: list[float]) -> float:
        names = {f"x{k}": value for k, value in enumerate(x)}
        return float(eval(self.formula.replace("^", "**"), vars(math) | names))


def each(term: str, count: int) -> str:
    return "(" + " + ".join(term.format(x=f"x{k}", next=f"x{k + 1}") for k in range(count)) + ")"


def demo(t: int) -> Function:
    waves = " + ".join(f"sin(2 * {PI} * x0 * {(t + 2) ** i})" for i in (1, 2, 3))
    formula = f"1 + exp(-((x0 + 1)^{t + 1})) * cos(2 * {PI} * x0) * ({waves})"
    return Function(f"demo, t = {t}", [(0, 1)], formula)


def hartmann() -> Function:
    def well(steepness: list[float], centre: list[float]) -> str:
        return " + ".join(f"{steepness[k]} * (x{k} - {centre[k]})^2" for k in range(6))

    formula = " ".join(f"- {depth} * exp(-({well(a, p)}))" for depth, a, p in WELLS)
    return Function("Hartmann-6", [(0, 1)] * 6, formula)


BRANIN = f"(x1 - 5.1 / (4 * {PI}^2) * x0^2 + 5 / {PI} * x0 - 6)^2 + 10 * (1 - 1 / (8 * {PI})) * cos(x0) + 10"
CAMEL = "(4 - 2.1 * x0^2 + x0^4 / 3) * x0^2 + x0 * x1 + (4 * x1^2 - 4) * x1^2"
RIPPLE = f"cos(2 * {PI} * {{x}})"
ACKLEY = f"20 + exp(1) - 20 * exp(-0.1 * sqrt({each('{x}^2', 4)})) - exp({each(RIPPLE, 4)} / 4)"
FUNCTIONS = [
    demo(1),
    demo(6),
    Function("Branin", [(-5, 10), (0, 15)], BRANIN),
    hartmann(),
    Function("Six-hump camel", [(-3, 3), (-2, 2)], CAMEL),
    Function("Rosenbrock-4", [(-5, 10)] * 4, each("100 * ({next} - {x}^2)^2 + (1 - {x})^2", 3)),
    Function("Ackley-4", [(-18, 32)] * 4, ACKLEY),
    Function("Rastrigin-3", [(-4, 6)] * 3, each(f"10 + {{x}}^2 - 10 * {RIPPLE}", 3)),
    Function("Styblinski-Tang-8", [(-5, 5)] * 8, each("({x}^4 - 16 * {x}^2 + 5 * {x}) / 2", 8)),
]


def ours(program: str, function: Function, seed: int) -> list[float]:
    names = [f"x{k}" for k in range(len(function.ranges))]
    script = f'BEGIN {{ printf "%.17g", {function.formula} }}'
    command = ["awk", *(word for name in names for word in ("-v", f"{name}={{{name}}}")), script]
    lines = ['name = "peer"', f"command = {json.dumps(command)}", "[parameters]"]
    for name, (low, high) in zip(names, function.ranges, strict=True):
        lines.append(f'{name} = {{ type = "real", min = {low}, max = {high} }}')
    with tempfile.TemporaryDirectory() as folder:
        problem, history = Path(folder, "problem.toml"), Path(folder, "history.json")
        problem.write_text("\n".join(lines))
        options = ["--budget", str(max(BUDGETS)), "--seed", str(seed), "--history", str(history), "--quiet"]
        subprocess.run([program, "run", str(problem), *options], check=True, stdout=subprocess.DEVNULL)
        records = json.loads(history.read_text())["func_eval"]
    values = [function([record["tuning_parameter"][name] for name in names]) for record in records]
    for value, record in zip(values, records, strict=True):
        if not math.isclose(value, record["evaluation_result"]["y"], rel_tol=1e-9, abs_tol=1e-9):
            sys.exit(f"{function.name} is {value}, but the history has {record}")
    return values


def tpe(function: Function, seed: int) -> list[float]:
    def objective(trial: optuna.Trial) -> float:
        return function([trial.suggest_float(f"x{k}", *ends) for k, ends in enumerate(function.ranges)])

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=max(BUDGETS))
    return [trial.values[0] for trial in study.trials]


def medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(min(run[:budget]) for run in runs) for budget in BUDGETS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of einkorn-tune")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    losses = 0
    print(f"after {BUDGETS} evaluations: einkorn-tune, and TPE")
    for function in FUNCTIONS:
        own = medians([ours(options.program, function, seed) for seed in range(options.seeds)])
        peer = medians([tpe(function, seed) for seed in range(options.seeds)])
        losses += sum(a > b for a, b in zip(own, peer, strict=True))
        print(f"{function.name:18}", *(f"{value:10.4f}" for value in own + peer), flush=True)
    if 4 * losses > len(FUNCTIONS) * len(BUDGETS):
        sys.exit(f"TPE did better {losses} times")


if __name__ == "__main__":
    main()
