#!/usr/bin/env bash
# The run.sh of a bundle: tests and measures one backend, and packs the output of each step.
set -uo pipefail

usage() {
    echo "usage: run.sh cuda|hip|opencl [PART...]
  check         a short pass of the suite, and the tests of the driver and of interop
  bench         each benchmark once, beside its peer
  suite         the whole suite, also with narrow launches
  applications  Gaussian processes, the tuner and Uno
  opencl        for cuda: the whole suite through NVIDIA's OpenCL
  sanitizer     for cuda: the suite under compute-sanitizer
The default is check and bench, which end within 8 minutes." >&2
    exit 2
}

[[ ${1:-} =~ ^(cuda|hip|opencl)$ ]] || usage
backend=$1
shift
(($#)) || set -- check bench
for part; do
    [[ $part =~ ^(check|bench|suite|applications)$ || ($backend == cuda && $part =~ ^(opencl|sanitizer)$) ]] || usage
done

bundle=$(dirname "$(realpath "$0")")
conformance=$bundle/einkorn-conformance
results=results-$backend
mkdir -p "$results" || exit
export LAMMPS_POTENTIALS=$bundle/potentials

failed=()
running=

note() {
    echo "$*" >>"$results/summary.txt"
    echo "$*"
}

fail() {
    failed+=("$1")
    note "$1: $2"
    return 1
}

# step NAME SECONDS COMMAND... A failure does not stop the rest: time on a GPU is scarce.
step() {
    local name=$1 limit=$2 log=$results/$1.txt start=$SECONDS status=0
    echo "== $name"
    : >"$log"
    # In the background, since the shell holds its traps until a command in the foreground ends.
    timeout --kill-after 2 "$limit" "${@:3}" </dev/null >>"$log" 2>&1 &
    running=$!
    tail --lines +1 --follow --sleep-interval 0.1 --pid "$running" "$log" &
    wait "$running" || status=$?
    running=
    wait
    local took=$((SECONDS - start))
    if ((status == 0)); then
        note "$name: ended in $took s"
    elif ((took >= limit)); then
        fail "$name" "FAILED, stopped at its limit of $limit s"
    else
        fail "$name" "FAILED with status $status in $took s"
    fi
}

finish() {
    local status=$?
    trap '' HUP INT PIPE TERM
    if [[ $running ]]; then
        # timeout has a process group of its own, which a terminal's interrupt does not reach.
        kill "$running" 2>/dev/null
        wait
    fi
    ((status == 0)) || note "interrupted"
    if ((${#failed[@]})); then
        note "failed: ${failed[*]}"
        ((status)) || status=1
    fi
    tar -czf "$results.tar.gz" "$results" || exit 1
    echo "wrote $results.tar.gz"
    exit "$status"
}

trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

# The limits of check and bench, with the 2 s that each step has to stop, add up to less than 8 minutes.
part_check() {
    step conformance 75 "$conformance" --backend "$backend" --skip large:: --skip workloads:: \
        --timeout 45 --junit "$results/conformance.xml"
    # These tests are listed only for a device that is present, and none at all is not a pass.
    if step drivers 15 "$bundle/drivers" "contract::real::$backend"; then
        grep -q '^test result: ok\. [1-9]' "$results/drivers.txt" || fail drivers "FAILED, since no test ran"
    fi
    step interop 10 "$bundle/interop" --include-ignored "$backend"
    if [[ $backend == cuda ]]; then
        step cublas 8 "$bundle/cublas"
        step cuda-kernel 7 "$bundle/cuda-kernel"
    fi
}

part_bench() {
    local once=(--backend "$backend" --rounds 1) peer=() alone=(--alone)
    if [[ $backend == cuda ]]; then
        if command -v nvcc >/dev/null; then peer=(--peer) alone=(); else note "nvcc is not on PATH, so no peer runs"; fi
    fi
    step patterns 90 "$bundle/einkorn-bench" "${once[@]}" "${peer[@]}"
    step ports 55 "$bundle/ports" "${once[@]}" "${alone[@]}"
    step linalg-4096 15 "$bundle/linalg" "${once[@]}" --side 4096 --only gemm,cholesky "${alone[@]}"
    step algorithms 45 "$bundle/algorithms" "${once[@]}" "${alone[@]}"
    step linalg-16384 35 "$bundle/linalg" "${once[@]}" --side 16384 "${alone[@]}"
    step snap-10 25 "$bundle/einkorn-snap" bench --backend "$backend" --cells 10
    step align-256 15 "$bundle/einkorn-align" bench --backend "$backend" --targets 1000000 --length 256
    step snap-40 15 "$bundle/einkorn-snap" bench --backend "$backend" --cells 40
    step align-1024 35 "$bundle/einkorn-align" bench --backend "$backend" --targets 1000000 --length 1024
}

part_suite() {
    step suite 1800 "$conformance" --backend "$backend" --backend "$backend-narrow" --junit "$results/suite.xml"
}

part_applications() {
    step gp 120 "$bundle/einkorn-gp" fit "$bundle/matern52_diabetes/train.csv" --backend "$backend"
    step tune-gemm 600 "$bundle/einkorn-tune" kernel gemm --backend "$backend" --size 1024,4096 --dry-run
    step uno 300 "$bundle/einkorn-uno" train --synthetic --epochs 2 --backend "$backend"
    step uno-compressed 300 "$bundle/einkorn-uno" train --synthetic --small --compress 0.001 --backend "$backend"
}

# NVIDIA's OpenCL driver is often not registered, and loaders differ in the variable that they follow.
part_opencl() {
    local library=libnvidia-opencl.so.1 log=$results/nvidia-opencl-device.txt device
    local nvidia=(env "OCL_ICD_VENDORS=$PWD/$results/vendors/" "OCL_ICD_FILENAMES=$library" "$conformance")
    mkdir -p "$results/vendors" && echo "$library" >"$results/vendors/nvidia.icd"
    step nvidia-opencl-device 60 "${nvidia[@]}" --backend cuda --backend opencl:0 --filter memory::what_is_written || return
    # The device must be CUDA's, since PoCL would pass too.
    device=$(sed -n '/^cuda[:0-9]* is /{s/^[^ ]* is \(.*\) (.*)$/\1/p;q}' "$log")
    grep -qF "opencl:0 is $device (" "$log" || fail nvidia-opencl "FAILED, since OpenCL's device is not \"$device\"" || return
    step nvidia-opencl 1800 "${nvidia[@]}" --backend opencl --backend opencl-narrow --junit "$results/nvidia-opencl.xml"
}

# Without the pool, the sanitizer sees each view's exact end, and each use after a drop.
sanitize() {
    step "$1" 3600 env EINKORN_POOL=off compute-sanitizer --tool "$@" --target-processes all --error-exitcode 1 \
        "$conformance" --backend cuda --skip large:: --log2n 14 --timeout 3600
}

part_sanitizer() {
    # Some cases ask for too much memory on purpose, so a call that fails is not a report.
    sanitize memcheck --report-api-errors no
    sanitize synccheck
    sanitize racecheck
}

note "run.sh $backend $*, at $(date -u +%FT%TZ)"
for part; do
    "part_$part"
done
note "all steps took $SECONDS s"
