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
export EINKORN_CACHE_DIR=$work/cache
unset EINKORN_BACKEND EINKORN_TEST_SPACES EINKORN_CHECK EINKORN_DUMP EINKORN_PROFILE

suite=$(scripts/suite-path.sh)
conformance=$(scripts/suite-path.sh einkorn-conformance)
echo "== built (at $SECONDS s)"

# PoCL compiles one kernel at a time in a process, so its spaces go to the command, which starts several.
export EINKORN_RECORD=$work/kernels
"$conformance" --backend opencl --backend opencl-left --backend opencl-narrow --log2n 16 | grep -v '  pass  '
EINKORN_TEST_SPACES=host,gpus cargo test --release --locked --workspace --features hip,ndarray,tracing --no-fail-fast -- --quiet
echo "== tested (at $SECONDS s)"
scripts/without-gpu.sh "$EINKORN_RECORD" "$suite"
