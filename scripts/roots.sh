# shellcheck shell=bash
# Drivers and tools from other Debian releases and architectures. Each set is unpacked into a root of
# its own under build/roots, once; nothing is installed. Source common.sh first.
# shellcheck disable=SC2154
roots=$root/build/roots

# other_apt ARCHITECTURE ARGUMENTS...: apt-get for a machine with no package, and $suites to use.
other_apt() {
    local state=$roots/apt/$1-${suites// /+} mirror suite
    local command=(apt-get -qq -y --no-install-recommends -o "Dir::State=$state" -o "Dir::Cache=$state"
        -o "Dir::State::status=/dev/null" -o "Dir::Etc::SourceList=$state/sources" -o Dir::Etc::SourceParts=-
        -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "APT::Sandbox::User=$(id -un)")
    if [[ ! -f $state/updated ]]; then
        # shellcheck disable=SC2016 # apt's own fields
        mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
            sed -n 's/^bookworm //p' | sort -u | head -n 1)
        [[ $mirror ]] || fail "this needs Debian 12's apt, to find a mirror"
        mkdir -p "$state"/{lists,archives}/partial
        for suite in $suites; do
            echo "${kind-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
        done >"$state/sources"
        "${command[@]}" update
        touch "$state/updated"
    fi
    "${command[@]}" "${@:2}"
}

# unpack NAME ARCHITECTURE "SUITE..." PACKAGE...: the packages, and all that they depend on.
unpack() {
    local folder=$roots/$1 suites=$3 package
    [[ ! -f $folder/contents || $(<"$folder/contents") != "$*" ]] || return 0
    echo "Unpacking into build/roots/$1: ${*:4}"
    rm -rf "$folder"
    mkdir -p "$folder"/{debs/partial,usr/{bin,lib,lib64,sbin}}
    ln -s usr/{bin,lib,lib64,sbin} "$folder"
    other_apt "$2" -o "Dir::Cache::Archives=$folder/debs" --download-only install "${@:4}"
    for package in "$folder"/debs/*.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar -xC "$folder" --keep-directory-symlink --exclude=./usr/share/{doc,locale,man}
    done
    rm -r "$folder/debs"
    echo "$*" >"$folder/contents"
}

# unpack_source PACKAGE SUITE [PATTERN...]: its makers' own files, or those that match.
unpack_source() {
    local folder=$roots/source/$1 suites=$2 kind=deb-src
    [[ ! -f $folder/unpacked ]] || return 0
    echo "Unpacking into build/roots/source: $1"
    mkdir -p "$folder"
    (cd "$folder" && other_apt all --download-only source "$1")
    tar -xf "$folder"/*.orig.tar.?z -C "$folder" --strip-components=1 --wildcards "${@:3}"
    rm "$folder"/*.tar.*
    touch "$folder/unpacked"
}

# need_mesa ARCHITECTURE: Mesa 26's Vulkan drivers, and the shims that stand in for their GPUs.
need_mesa() {
    alone roots unpack "mesa-$1" "$1" "trixie trixie-backports" libvulkan1 libjansson4 \
        {mesa-vulkan-drivers,mesa-drm-shim}/trixie-backports
    [[ $1 != arm64 ]] || alone roots unpack qemu amd64 trixie qemu-user
}

# on_mesa ARCHITECTURE DRIVER "LIBRARY..." PROGRAM ARGUMENTS...: the libraries are preloaded.
on_mesa() {
    local folder=$roots/mesa-$1 libraries start
    case $1 in
    amd64) libraries=$folder/usr/lib/x86_64-linux-gnu start=("$libraries/ld-linux-x86-64.so.2") ;;
    i386) libraries=$folder/usr/lib/i386-linux-gnu start=("$libraries/ld-linux.so.2") ;;
    arm64)
        libraries=$folder/usr/lib/aarch64-linux-gnu
        start=("$roots/qemu/usr/bin/qemu-aarch64" -cpu cortex-a76 "$libraries/ld-linux-aarch64.so.1")
        ;;
    esac
    VK_DRIVER_FILES=$folder/usr/share/vulkan/icd.d/$2_icd.json VK_LOADER_LAYERS_DISABLE='~all~' \
        "${start[@]}" --library-path "$libraries" --preload "$3" "${@:4}"
}

# inside NAME COMMAND...: with that root as /, and no network. OpenCL's compilers and Wine need it, as
# they look for their files at fixed paths. It sees this project, /tmp, and the folders of $files.
inside() {
    local binds=() folder
    need_packages bubblewrap
    for folder in /tmp "$root" "${files[@]%/*}"; do
        binds+=(--bind "$folder" "$folder")
    done
    mkdir -p "$roots/$1/home/tamis"
    bwrap --bind "$roots/$1" / --dev /dev --proc /proc --ro-bind /sys /sys "${binds[@]}" \
        --unshare-net --die-with-parent --clearenv --setenv HOME /home/tamis --setenv PATH /usr/bin \
        --setenv LANG C.UTF-8 "${@:2}"
}

# cross_build TRIPLE SYSTEM [CMAKE OPTIONS...]: in build/cross/TRIPLE.
cross_build() {
    local cross=$root/build/cross
    # The API headers are the same on every platform, but must not bring this one's C library along.
    mkdir -p "$cross/include"
    ln -sf /usr/include/{CL,vulkan,vk_video,stb} "$cross/include"
    build "$cross/$1" -DCMAKE_SYSTEM_NAME="$2" -DCMAKE_C_COMPILER="${compiler-$1-gcc}" -DTAMIS_WERROR=ON \
        -DTAMIS_{OPENCL,VULKAN}_INCLUDE_DIR="$cross/include" -DSTB_INCLUDE_DIR="$cross/include/stb" \
        -DCMAKE_FIND_ROOT_PATH="$cross/nothing" \
        -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE}=ONLY "${@:3}"
}

# build_for_linux ARCHITECTURE [CMAKE OPTIONS...] sets $built to the build's folder. Each is given the
# flags that invite a fused multiply-add.
build_for_linux() {
    local triple flags=-ffp-contract=fast libraries=$roots/libraries-$1 suites=bookworm package
    case $1 in
    arm64) triple=aarch64-linux-gnu ;;
    armhf) triple=arm-linux-gnueabihf flags+=" -mfpu=neon-vfpv4" && set -- "$@" -DTAMIS_WITH_CPU=OFF ;;
    i386) triple=i686-linux-gnu && set -- "$@" -DTAMIS_WITH_CPU=OFF ;;
    esac
    need_packages "gcc-$triple" "libc6-dev-$1-cross"
    if [[ ! -d $libraries/usr ]]; then
        mkdir -p "$libraries"
        (cd "$libraries" && other_apt "$1" download libjansson-dev libuv1-dev)
        for package in "$libraries"/*.deb; do
            dpkg-deb --extract "$package" "$libraries"
        done
        find "$libraries" -name '*.so' -delete
    fi
    cross_build "$triple" Linux -DCMAKE_C_FLAGS="$flags" -DCMAKE_FIND_ROOT_PATH="$libraries" "${@:2}"
    # shellcheck disable=SC2034 # for the caller
    built=$root/build/cross/$triple
}
