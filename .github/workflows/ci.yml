# Each job only installs what it needs and calls a script, which can be run without GitHub.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - run: cmake --build build --parallel 4 --target tamis_archive_forms
      - uses: actions/upload-artifact@v4
        with:
          name: kernels
          path: |
            build/generated/spirv
            build/generated/native

  windows-msvc:
    runs-on: windows-2025
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: msys2/setup-msys2@v2
        id: msys2
        with:
          msystem: UCRT64
          pacboy: shaderc:p mesa:p vulkan-loader:p
      # The loader ignores its environment for an administrator, so lavapipe goes in the registry.
      - name: Install glslc, the Vulkan loader and lavapipe
        env:
          PACKAGES: ${{ steps.msys2.outputs.msys2-location }}\ucrt64
        run: |
          Copy-Item "$env:PACKAGES\bin\vulkan-1.dll" "$env:SystemRoot\System32" -Force
          $driver = (Get-ChildItem $env:PACKAGES -Recurse -Filter lvp_icd*.json)[0].FullName
          reg add HKLM\SOFTWARE\Khronos\Vulkan\Drivers /v $driver /t REG_DWORD /d 0 /f
          "$env:PACKAGES\bin" >> $env:GITHUB_PATH
      - run: scripts/check-native vulkan
        shell: bash

  macos-moltenvk:
    runs-on: macos-15
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: brew install shaderc molten-vk vulkan-loader
      - run: scripts/check-native vulkan

  android:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        abi: [arm64-v8a, armeabi-v7a]
    steps:
      - uses: actions/checkout@v5
      - run: scripts/build-android ${{ matrix.abi }}

  wheels:
    needs: linux
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    steps:
      - uses: actions/checkout@v5
      # With the compiled kernels in place, no system needs glslc or Clang.
      - uses: actions/download-artifact@v5
        with:
          name: kernels
          path: shaders
      - uses: pypa/cibuildwheel@v3.1.4
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.system }}
          path: wheelhouse/*.whl
