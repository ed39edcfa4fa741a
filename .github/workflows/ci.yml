name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # Reaps the workers of tests that kill their controller.
      options: --init
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq ca-certificates git zstd
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/gpurepro/clang-tidy
          key: builds-${{ github.sha }}
          restore-keys: builds-
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/gpurepro/stacks
            ~/.cache/gpurepro/compilers
            ~/.cache/gpurepro/arm-compilers
          key: stacks-${{ hashFiles('scripts/install-stacks', 'scripts/toolchains.sh') }}
      - run: bash .ci/run
