#!/usr/bin/env bash
# Times the applications on one rank and on two, with one core each, in alternating rounds.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ ! -x $1/einkorn-snap ]]; then
    echo "usage: benches/ranks.sh FOLDER [ROUNDS], where FOLDER has the commands from 'cargo build --release --workspace --features mpi'" >&2
    exit 2
fi
programs=$(realpath "$1")
rounds=${2:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# 2,000 atoms of bcc tungsten.
awk 'BEGIN {
    a = 3.1803; n = 10
    printf "%d\nLattice=\"%f 0 0 0 %f 0 0 0 %f\"\n", 2 * n ^ 3, n * a, n * a, n * a
    for (k = 0; k < 2 * n ^ 3; k++) {
        cell = int(k / 2); half = k % 2 / 2
        print "W", a * (cell % n + half), a * (int(cell / n) % n + half), a * (int(cell / n / n) + half)
    }
}' >atoms.xyz

# proteins SEED COUNT prints sequences of 50 to 550 letters.
proteins() {
    awk -v seed="$1" -v count="$2" 'BEGIN {
        srand(seed)
        for (k = 0; k < 10000; k++) pool = pool substr("ACDEFGHIKLMNPQRSTVWY", 1 + int(20 * rand()), 1)
        for (k = 0; k < count; k++) printf ">s%d\n%s\n", k, substr(pool, 1 + int(9000 * rand()), 50 + int(500 * rand()))
    }'
}
proteins 1 8 >queries.fa
proteins 2 200000 >db.fa

# 600 noisy observations of a function of four inputs.
awk 'BEGIN {
    srand(3)
    print "a,b,c,d,y"
    for (k = 0; k < 600; k++) {
        a = rand(); b = rand(); c = rand(); d = rand()
        print a "," b "," c "," d "," sin(6 * a) * b + c * c - d + (rand() - 0.5) / 5
    }
}' >train.csv

# seconds RANKS COMMAND OPTION... times the whole job.
seconds() {
    local start=$EPOCHREALTIME
    mpiexec -bind-to core -n "$1" "$programs/$2" "${@:3}" --backend serial >"output-$1" 2>errors || { cat errors >&2; return 1; }
    echo "$EPOCHREALTIME $start" | awk '{ print $1 - $2 }'
}

race() {
    local round one two
    for ((round = 0; round < rounds; round++)); do
        one=$(seconds 1 "$@")
        two=$(seconds 2 "$@")
        awk -v one="$one" -v two="$two" 'BEGIN { printf "%.2f %.2f %.2f\n", one / two, one, two }'
    done | sort -n | awk -v name="$1" '
        { rows[NR] = $0; ratios[NR] = $1 }
        END {
            split(rows[int((NR + 1) / 2)], median)
            printf "%-14s %s s on one rank and %s on two: %s times as fast (%s to %s)\n", name, median[2], median[3], median[1], ratios[1], ratios[NR]
        }'
}

race einkorn-snap md atoms.xyz --potential W_2940_2017_2 --zbl 4,4.8 --dt 0.0005 --steps 100 --temperature 300
race einkorn-align search queries.fa db.fa
cmp output-1 output-2
race einkorn-gp fit train.csv --restarts 15
cmp output-1 output-2
