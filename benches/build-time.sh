#!/usr/bin/env bash
# Times a release build of a user's crate, with einkorn already built: one small kernel, 100 distinct
# ones of rank 1 and of rank 2, and copies over every rank, layout and element type. Each program is then run on Rayon.
# With --prepare, it only builds einkorn.
set -euo pipefail

if [[ $* != "" && $* != --prepare ]]; then
    echo "usage: benches/build-time.sh [--prepare]" >&2
    exit 2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}/build-time

kernels() {
    echo 'use einkorn::{Result, prelude::*};'
    for ((k = 1; k <= $1; k++)); do
        cat <<RUST
fn kernel_$k<E: ExecutionSpace>(space: &E, x: &View<f64, 1, E::Memory>, y: &mut View<f64, 1, E::Memory>) -> Result<f64> {
    let (n, a) = (x.len(), $k.5);
RUST
        # Seven in ten are loops, two are reductions and one is a scan.
        case $((k % 10)) in
        0) echo "    space.parallel_scan(\"k$k\", 0..n, Sum, kernel!(|i| x[i] * $k.0, |i, before| y[i] = before + a))" ;;
        4 | 8) echo "    space.parallel_reduce(\"k$k\", 0..n, Sum, kernel!(|i| (x[i] - $k.0) * y[i] + a))" ;;
        *) echo "    space.parallel_for(\"k$k\", 0..n, kernel!(|i| y[i] = a * x[i] + y[i] / $k.25)).map(|()| 0.0)" ;;
        esac
        echo '}'
    done
    cat <<'RUST'
fn main() -> Result<()> {
    let space = einkorn::auto()?;
    let x = View::from_elem(&space, "x", [1000], 1.0)?;
    let mut y = View::zeros(&space, "y", [1000])?;
    let mut total = 0.0;
RUST
    for ((k = 1; k <= $1; k++)); do
        echo "    total += kernel_$k(&space, &x, &mut y)?;"
    done
    printf '    assert!(total.is_finite() && y.read(0)? > 0.0);\n    Ok(())\n}\n'
}

# The same over two axes, but for the scans, which become loops.
grids() {
    kernels "$1" | sed -E '
        s/parallel_scan\((.*), Sum, .*/parallel_for(\1, kernel!(|i| y[i] = x[i] + a)).map(|()| 0.0)/
        s/0\.\.n/[0..n, 0..n]/; s/\|i\|/|[i, j]|/; s/\[i\]/[[i, j]]/g
        s/f64, 1,/f64, 2,/g; s/x\.len\(\)/x.extent(0)/; s/\[1000\]/[30, 30]/; s/read\(0\)/read([0, 0])/'
}

copies() {
    cat <<'RUST'
use einkorn::prelude::*;
use einkorn::Result;
fn copies<T: Element + PartialEq, const R: usize>(space: &AnySpace, value: T) -> Result<()> {
    let padded = Shape::strided([2; R], std::array::from_fn(|axis| 3_usize.pow(axis as u32)));
    let shapes = [Shape::left([2; R]), Shape::right([2; R]), padded];
    for (from, to) in shapes.into_iter().flat_map(|from| shapes.map(|to| (from, to))) {
        let mut target = View::zeros(space, "target", to)?;
        target.copy_from(&View::from_elem(space, "source", from, value)?.mirror()?)?;
        assert!(target.to_vec()? == vec![value; 1 << R]);
    }
    Ok(())
}
fn main() -> Result<()> {
    let space = einkorn::auto()?;
RUST
    for value in true 1_{i,u}{8,16,32,64,128,size} 1_f{32,64}; do
        for rank in {0..8}; do
            echo "    copies::<_, $rank>(&space, $value)?;"
        done
    done
    printf '    Ok(())\n}\n'
}

build() {
    cargo build --quiet --release --manifest-path "$crate/Cargo.toml"
}

measure() {
    local name=$1 times TIMEFORMAT='%1R %1U'
    shift
    "$@" >"$crate/src/main.rs"
    times=$({ time build 2>&3; } 3>&2 2>&1)
    printf '%-15s%8s %8s\n' "$name" "${times% *}" "${times#* }"
    EINKORN_BACKEND=rayon "$CARGO_TARGET_DIR/release/user"
}

mkdir "$crate/src"
cp "$root/Cargo.lock" "$crate"
cat >"$crate/Cargo.toml" <<TOML
[package]
name = "user"
edition = "2024"

[dependencies]
einkorn = { path = '$root' }

[workspace]
TOML
echo 'fn main() {}' >"$crate/src/main.rs"
build
[[ $* != --prepare ]] || exit 0

printf '%-15s%8s %8s\n' crate 'wall s' 'CPU s'
measure '1 kernel' kernels 1
measure '100 kernels' kernels 100
measure '100 of rank 2' grids 100
measure copies copies
