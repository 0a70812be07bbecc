#!/usr/bin/env bash
# Uses the last commit as a newcomer would: from its packages, from its git URL, and by `cargo install`.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One folder of debug builds serves every step. It is new, because cargo remembers packages by their folder and version.
export CARGO_TARGET_DIR=$work/target CARGO_PROFILE_DEV_DEBUG=0 CARGO_INCREMENTAL=0
url=file://$work/einkorn
git clone --quiet . "$work/einkorn"
cd "$work/einkorn"

# block PAGE LANGUAGE prints the page's first block of code in that language, with its hidden lines.
block() {
    sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/ { /^\`\`\`\$/q; /^\`\`\`/d; s/^# //; p }" "$work/einkorn/$1"
}

# crate NAME takes its dependencies from standard input, and has the README's program.
crate() {
    mkdir -p "$work/$1/src"
    printf '[package]\nname = "%s"\nedition = "2024"\n[dependencies]\n%s\n' "$1" "$(cat)" >"$work/$1/Cargo.toml"
    block README.md rust >"$work/$1/src/main.rs"
}

run() {
    cargo run --quiet --manifest-path "$work/$1/Cargo.toml" -- "${@:2}"
}

echo "== packages"
cargo package --quiet --workspace --locked
mkdir "$work/packages"
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -C "$work/packages" -xf "$package"
done
{
    printf 'einkorn = "0.1"\n[patch.crates-io]\n'
    for folder in "$work"/packages/*; do
        name=$(basename "$folder")
        echo "${name%-*} = { path = \"$folder\" }"
    done
} | crate packaged
run packaged
EINKORN_BACKEND=opencl run packaged

echo "== git"
crate cloned <<<"einkorn = { git = \"$url\" }"
run cloned

echo "== the manual's backend"
printf '%s = { git = "%s" }\n' einkorn "$url" einkorn-conformance "$url" | crate backend
{
    block docs/contributing/drivers.md rust | sed '1d; /^let space/,$d'
    echo 'use einkorn_conformance::{Backend, command};'
    grep -o 'fn main() -> ExitCode { command[^`]*' docs/contributing/drivers.md | sed 's/ExitCode/std::process::&/'
} >"$work/backend/src/main.rs"
run backend --log2n 14 --skip large:: | grep -v '  pass  '

echo "== cargo install"
for command in einkorn-{snap,align,gp,tune,uno,conformance,generator}; do
    cargo install --quiet --debug --git "$url" --root "$work/installed" "$command"
    "$work/installed/bin/$command" --help | grep "^Usage: $command"
done

echo "== the manual's Kokkos"
block docs/guide/from-kokkos.md cpp >"$work/form.cpp"
g++ -std=c++17 -I/usr/include/trilinos "$work/form.cpp" -ltrilinos_kokkoscore -o "$work/form"
"$work/form"
