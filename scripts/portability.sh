#!/usr/bin/env bash
# Checks the library with each feature alone, and with the oldest Rust for other systems. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source-path=SCRIPTDIR source=env.sh
. scripts/env.sh

features=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.name == "einkorn") | .features | keys[]')
for feature in '' $features; do
    echo "with the features [$feature]"
    cargo clippy --quiet --locked -p einkorn --no-default-features --features "$feature" -- -D warnings
done

# A library's users build none of what only the commands need.
if cargo tree --locked -p einkorn --all-features --edges no-dev --prefix none |
    grep -E '^(anyhow|clap|csv|flate2|indicatif|plotters|safetensors|serde|serde_json|sysinfo) '; then
    echo "the library must not depend on those" >&2
    exit 1
fi

# hip-sys needs the target's ROCm.
for target in x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-unknown-linux-gnu; do
    echo "for $target"
    PATH=$EINKORN_TOOLCHAINS/oldest-rust/bin:$PATH RUSTFLAGS='-D warnings' cargo check --quiet --locked -p einkorn \
        --features ndarray,tracing --target $target --target-dir "${CARGO_TARGET_DIR:-target}/oldest"
done
