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
export LAMMPS_POTENTIALS=$bundle/potentials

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

peer=() alone=(--alone)
if [[ $backend == cuda ]]; then
    if command -v nvcc >/dev/null; then peer=(--peer) alone=(); else echo "nvcc is not on PATH, so there are no figures of CUB or cuBLAS"; fi
fi

conform() {
    "$bundle/einkorn-conformance" --backend "$1" --backend "$1-narrow" --junit "$results/$1.xml"
}

# NVIDIA's OpenCL driver is often not registered. The device must be CUDA's, since PoCL would pass too.
nvidia_opencl() {
    local device
    device=$(sed -n 's/^cuda is \(.*\) (.*)$/\1/p' "$results/conformance.txt")
    mkdir -p "$results/vendors" && echo libnvidia-opencl.so.1 >"$results/vendors/nvidia.icd" || return
    OCL_ICD_VENDORS=$(realpath "$results/vendors") conform opencl | tee "$results/opencl.table" || return
    grep -qF "opencl is $device (" "$results/opencl.table" || { echo "OpenCL did not run on \"$device\""; return 1; }
}

# Some cases ask for too much memory on purpose, so a call that fails is not a report.
sanitize() {
    compute-sanitizer --tool "$1" "${@:2}" --target-processes all --error-exitcode 1 \
        "$bundle/einkorn-conformance" --backend cuda --skip large:: --log2n 14 --timeout 3600
}

step conformance conform "$backend"
step drivers drivers
step bench "$bundle/einkorn-bench" --backend "$backend" "${peer[@]}"
step linalg "$bundle/linalg" --backend "$backend" --rounds 3 "${alone[@]}"
step algorithms "$bundle/algorithms" --backend "$backend" --rounds 3 "${alone[@]}"
step interop "$bundle/interop" --include-ignored "$backend"
step gp "$bundle/einkorn-gp" fit "$bundle/matern52_diabetes/train.csv" --backend "$backend"
step tune-gemm "$bundle/einkorn-tune" kernel gemm --backend "$backend" --size 1024,4096 --dry-run
step uno "$bundle/einkorn-uno" train --synthetic --epochs 2 --backend "$backend"
step uno-compressed "$bundle/einkorn-uno" train --synthetic --small --compress 0.001 --backend "$backend"
for cells in 10 40; do
    step "snap-$cells" "$bundle/einkorn-snap" bench --backend "$backend" --cells $cells
done
for length in 256 1024; do
    step "align-$length" "$bundle/einkorn-align" bench --backend "$backend" --targets 1000000 --length $length
done
if [[ $backend == cuda ]]; then
    step cublas "$bundle/cublas"
    step cuda-kernel "$bundle/cuda-kernel"
    step nvidia-opencl nvidia_opencl
    if command -v compute-sanitizer >/dev/null; then
        step memcheck sanitize memcheck --report-api-errors no
        step synccheck sanitize synccheck
        step racecheck sanitize racecheck
    else
        echo "compute-sanitizer is not on PATH, so the suite did not run under it"
    fi
fi

if ((${#failed[@]})); then
    echo "failed: ${failed[*]}; see $results" >&2
    exit 1
fi
