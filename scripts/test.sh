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
unset EINKORN_BACKEND EINKORN_TEST_SPACES

suite=$(scripts/suite-path.sh)
EINKORN_RECORD=$work/kernels cargo test --release --locked --workspace --features hip --no-fail-fast -- --quiet
scripts/without-gpu.sh "$work/kernels" "$suite"
