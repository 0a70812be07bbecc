# shellcheck shell=sh
# Source this to use what toolchains.sh installs. Variables that are already set are kept.

export EINKORN_TOOLCHAINS="${EINKORN_TOOLCHAINS:-${XDG_CACHE_HOME:-$HOME/.cache}/einkorn/toolchains}"
export EINKORN_NVRTC="${EINKORN_NVRTC:-$EINKORN_TOOLCHAINS/nvrtc-13/nvidia/cu13/lib}"
export EINKORN_HIPRTC="${EINKORN_HIPRTC:-$EINKORN_TOOLCHAINS/hip/lib}"

# hip-sys needs ROCm's headers to build, and does not look where Debian puts them.
if [ -z "${HIP_PATH:-}${ROCM_PATH:-}" ] && [ ! -d /opt/rocm ]; then
    export HIP_PATH=/usr
fi
