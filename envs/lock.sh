#!/usr/bin/env bash
# Rewrite the hashed locks from the *.in files. Arguments go to `uv pip compile` (such as --upgrade).
# CPU_WHEELS is a folder or page that lists PyTorch's +cpu wheel, which PyPI does not carry.
set -euo pipefail
cd "$(dirname "$0")"
: "${CPU_WHEELS:?set CPU_WHEELS to a folder or page that lists the +cpu wheel of torch}"

lock() {
  local name=$1
  shift
  uv pip compile --quiet --generate-hashes --no-header --no-annotate --python-version 3.11 \
    --output-file "$name.lock" "$name.in" "$@"
}

linux=(--python-platform x86_64-manylinux_2_28)
lock dev ../pyproject.toml --universal "$@"
lock marian "${linux[@]}" "$@"
lock mindspore --universal "$@"
lock tensorflow-cpu --universal "$@"
lock tensorflow-gpu "${linux[@]}" "$@"
lock torch --universal "$@"
lock torch-cpu "${linux[@]}" --find-links "$CPU_WHEELS" "$@"
# The same versions in each pair of locks, so that neither the driver nor `workers` changes anything else.
pins() { grep -E '^[a-z]' "$1.lock" | grep -v '^setuptools' | tr -d '\\'; }
lock torch-cuda12 "${linux[@]}" --constraints <(pins torch | grep -vE '^(torch|triton|cuda-|nvidia-)') "$@"
export HOROVOD_WITHOUT_PYTORCH=1
lock horovod-cpu --universal --constraints <(pins tensorflow-cpu) "$@"
lock horovod-gpu "${linux[@]}" --constraints <(pins tensorflow-gpu) "$@"
