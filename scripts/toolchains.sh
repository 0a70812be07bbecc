#!/usr/bin/env bash
# Installs what the tests need on Debian or its kin, and leaves alone what is already there.
set -euo pipefail

fail() {
    echo "toolchains.sh: $*" >&2
    exit 1
}

case "$*" in
    "") full=false ;;
    --full) full=true ;;
    *) fail "usage: scripts/toolchains.sh [--full], where --full adds PoCL 5.0 and 7.1, Open MPI, Oclgrind, Valgrind, the applications' peers and an AArch64 emulator" ;;
esac

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/env.sh"

has() { command -v "$1" >/dev/null; }

apt_install() {
    local package missing=() root=()
    has apt-get || fail "there is no apt-get; this script is for Debian and its kin, where it installs: $*"
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || fail "as root, run: apt-get install ${missing[*]}"
        root=(sudo)
    fi
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

pip_install() {
    python3 -m pip --version >/dev/null 2>&1 || apt_install python3-pip
    python3 -m pip install --quiet --no-deps --only-binary :all: --target "$@"
}

venv_install() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$1" && "$1/bin/pip" install --quiet --only-binary :all: "${@:2}"
}

conda_install() {
    local tool
    for tool in micromamba mamba conda; do
        if has $tool; then
            $tool create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
            return
        fi
    done
    fail "$2 comes from conda-forge; put micromamba, mamba or conda on PATH, and run this again"
}

# provide NAME PROOF INSTALLER PACKAGE... fills the folder NAME, which must then hold the file PROOF.
# A conda prefix cannot be renamed into place, so a marker tells of an installation that was cut short.
provide() {
    local folder=$EINKORN_TOOLCHAINS/$1 proof=$2 installer=$3
    shift 3
    [[ -e $folder/$proof && ! -e $folder.partial ]] && return
    echo "installing $* in $folder"
    touch "$folder.partial"
    rm -rf "$folder"
    "$installer" "$folder" "$@"
    [[ -e $folder/$proof ]] || fail "$* did not provide $proof"
    rm "$folder.partial"
}

mkdir -p "$EINKORN_TOOLCHAINS"
exec 9>"$EINKORN_TOOLCHAINS/.lock"
flock 9

apt_install g++ jq lammps-data libamdhip64-dev libclang-common-15-dev libclang1-15 libmpfr6 libmpich-dev mpich ocl-icd-libopencl1 pocl-opencl-icd shellcheck
provide nvrtc-13 nvidia/cu13/bin/nvdisasm pip_install 'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-nvdisasm==13.*'
provide nvrtc-12 nvidia/cuda_nvrtc/lib/libnvrtc.so.12 pip_install 'nvidia-cuda-nvrtc-cu12==12.6.*'
provide linters bin/mypy venv_install 'mypy==1.20.*' 'ruff==0.17.*'
provide mdbook bin/mdbook conda_install mdbook=0.5
provide lychee bin/lychee conda_install lychee=0.23
provide hip lib/libhiprtc.so.6 conda_install hip-runtime-amd=6.3.3
provide oldest-rust lib/rustlib/aarch64-apple-darwin conda_install rust=1.94 \
    rust-std-{aarch64-unknown-linux-gnu,aarch64-apple-darwin,x86_64-pc-windows-msvc}=1.94
if $full; then
    apt_install libtrilinos-kokkos-dev mmseqs2-examples samtools oclgrind time valgrind qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    provide pocl-5 etc/OpenCL/vendors/pocl.icd conda_install pocl-cpu=5.0
    provide pocl etc/OpenCL/vendors/pocl.icd conda_install pocl-cpu=7.1
    provide openmpi bin/mpiexec conda_install openmpi=5.0
    provide lammps bin/lmp venv_install 'lammps[mpi]==2025.7.22.*' 'ase==3.30.*'
    provide aligners bin/python venv_install 'parasail==1.3.*' 'pyopal==0.7.*'
    provide regressors bin/python venv_install 'scikit-learn==1.9.*' 'GPy==1.16.*'
    provide tuners bin/python venv_install 'optuna==5.1.*'
    provide pytorch bin/python conda_install pytorch-cpu=2.10 numpy packaging safetensors
fi
