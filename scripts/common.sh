# shellcheck shell=bash
# What the scripts share. Each sources this, and then works from the project's root.
set -euo pipefail

caller=$PWD
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
jobs=$(getconf _NPROCESSORS_ONLN)

build_packages=(build-essential cmake pkg-config glslc clang libvulkan-dev opencl-c-headers
    libjansson-dev libuv1-dev libstb-dev)
driver_packages=(ocl-icd-libopencl1 pocl-opencl-icd libvulkan1 mesa-vulkan-drivers)

# With these, another build takes the kernels that the main one has compiled.
shared_kernels=("-DTAMIS_SPIRV_DIR=$root/build/generated/spirv" "-DTAMIS_NATIVE_DIR=$root/build/generated/native")

# With --sample first, a script does the part of its work that fits .ci/run.
is_sample=false
if [[ ${1-} == --sample ]]; then
    # shellcheck disable=SC2034 # for the script that sources this
    is_sample=true
    shift
fi

step() {
    printf '\n== %s\n' "$*"
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# alone NAME COMMAND...: scripts may run side by side, but only one at a time uses NAME.
alone() {
    mkdir -p build
    if command -v flock >/dev/null; then
        (
            flock 9
            "${@:2}" 9>&-
        ) 9>"build/$1.lock"
    else
        "${@:2}"
    fi
}

# side_by_side COMMAND ITEM...: runs the command on each item, one for each core at a time. It goes
# on after a failure, and then fails.
side_by_side() {
    local item failures
    failures=$(mktemp)
    for item in "${@:2}"; do
        (($(jobs -pr | wc -l) < jobs)) || wait -n || true
        (
            trap '(($? == 0)) || echo "$item" >>"$failures"' EXIT
            "$1" "$item"
        ) &
    done
    wait
    item=$(paste -s -d ' ' "$failures")
    rm "$failures"
    [[ ! $item ]] || fail "these failed: $item"
}

# expect_clean TITLE COMMAND...: the command prints its device and a clean tally, and nothing else.
expect_clean() {
    local title=$1 output
    shift
    # llvmpipe may say that it takes a kernel's argument to be the same in every lane, which it is.
    if ! output=$("$@" 2>&1 | sed 's/\r$//; /^MESA: warning: Treating load_kernel_arg in control flow/d') ||
        [[ $output != device*$'\n'*" passed, 0 failed, 0 skipped" ]] || (($(wc -l <<<"$output") != 2)); then
        head -n 60 <<<"$output"
        fail "$title"
    fi
    printf '%-48s%s\n' "$title" "${output#*$'\n'}"
}

# Sets $files to the absolute paths of those that the caller named.
take_files() {
    local file
    files=()
    for file in "$@"; do
        files+=("$(cd "$caller" && realpath -e "$file")")
    done
}

# Installs those of the Debian packages that are missing. Elsewhere, the README lists them.
need_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    alone apt "${as_root[@]}" apt-get update -qq
    alone apt "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs Python packages in build/venv, and puts that first on the PATH.
need_python_packages() {
    need_packages python3-venv
    PATH=$root/build/venv/bin:$PATH
    echo "Installing in build/venv, if missing: $*"
    alone venv install_in_venv "$@"
}

install_in_venv() {
    [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
    build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile "$@"
}

# Each of these takes FOLDER [CMAKE OPTIONS...]
configure() {
    need_packages "${build_packages[@]}" "${driver_packages[@]}"
    echo "Building in $1"
    local shared=()
    [[ $1 == build ]] || shared=("${shared_kernels[@]}")
    alone "${1##*/}" cmake -S . -B "$@" "${shared[@]}" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF
}

configure_with_tests() {
    need_packages "${build_packages[@]}" "${driver_packages[@]}" libcriterion-dev \
        libvulkan-volk-dev ocl-icd-opencl-dev libclblast-dev
    configure "$@" -DTAMIS_BUILD_TESTS=ON -DTAMIS_WERROR=ON
}

build() {
    configure "$@"
    alone "${1##*/}" cmake --build "$1" --parallel "$jobs"
}

build_with_tests() {
    configure_with_tests "$@"
    alone "${1##*/}" cmake --build "$1" --parallel "$jobs"
}
