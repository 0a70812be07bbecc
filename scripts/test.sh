#!/usr/bin/env bash
# Installs what the tests need, and runs them all in release: on the host, on PoCL, and for CUDA and
# HIP through the vendors' compilers and on the shim. A GPU that is present is tested too.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/toolchains.sh
# shellcheck source-path=SCRIPTDIR source=env.sh
. scripts/env.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Only a kernel that is compiled proves anything of the compiler, so each run has its own cache.
export EINKORN_CACHE_DIR=$work/cache EINKORN_TUNED=off
unset EINKORN_BACKEND EINKORN_TEST_SPACES EINKORN_CHECK EINKORN_DUMP EINKORN_PROFILE EINKORN_VECTORIZE EINKORN_VECTOR_REPORT
# Otherwise PoCL compiles a kernel again for each size of team.
export POCL_WORK_GROUP_SPECIALIZATION=0
# Optimising across code units takes a third of the build, and no test judges a speed.
export CARGO_PROFILE_RELEASE_LTO=off

suite=$(scripts/suite-path.sh)
conformance=$(scripts/suite-path.sh einkorn-conformance)
echo "== built (at $SECONDS s)"

# PoCL compiles one kernel at a time in a process, so its spaces go to the command, which starts several.
"$conformance" --backend opencl --backend opencl-narrow --log2n 16 | grep -v '  pass  '
# The vendors' compilers get the kernels of a GPU's layout here, and those of the other spaces in .ci/full.
export EINKORN_RECORD=$work/kernels
"$conformance" --backend opencl-left --log2n 16 | grep -v '  pass  '
EINKORN_TEST_SPACES=host,gpus cargo test --release --locked --workspace --features hip,mpi,ndarray,tracing --no-fail-fast -- --quiet
echo "== tested (at $SECONDS s)"
scripts/without-gpu.sh "$EINKORN_RECORD" "$suite"
