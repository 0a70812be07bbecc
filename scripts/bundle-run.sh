#!/usr/bin/env bash
# The run.sh of a bundle: tests and measures one backend, and keeps the output of each step.
set -uo pipefail

if (($# < 1 || $# > 2)) || [[ ! $1 =~ ^(cuda|hip|opencl)$ ]]; then
    echo "usage: run.sh cuda|hip|opencl [RESULTS_DIR]" >&2
    exit 2
fi
backend=$1
results=${2:-results-$backend}
bundle=$(dirname "$0")
mkdir -p "$results" || exit

# A failed step does not stop the rest: time on a GPU is scarce.
failed=()
step() {
    echo "== $1"
    "${@:2}" 2>&1 | tee "$results/$1.txt" || failed+=("$1")
}

# These tests are listed only for a device that is present, and none at all is not a pass.
drivers() {
    "$bundle/drivers" "contract::real::$backend" && grep -q . <("$bundle/drivers" --list "contract::real::$backend")
}

peer=()
if [[ $backend == cuda ]]; then
    if command -v nvcc >/dev/null; then peer=(--peer); else echo "nvcc is not on PATH, so there are no CUB figures"; fi
fi

step conformance "$bundle/einkorn-conformance" --backend "$backend"
step drivers drivers
step suite env EINKORN_TEST_SPACES="$backend,$backend-narrow" "$bundle/suite"
step bench "$bundle/einkorn-bench" --backend "$backend" "${peer[@]}"

if ((${#failed[@]})); then
    echo "failed: ${failed[*]}; see $results" >&2
    exit 1
fi
