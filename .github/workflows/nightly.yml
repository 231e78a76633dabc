name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make
      - run: build/ctlpool sweep --size 5 --shard "$SHARD/$SHARDS" --json > "shard-$SHARD.json"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  # It runs even if a shard failed or was lost, and then fails too.
  report:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make build/ctlpool
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: build/ctlpool report shards --junit sweep.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: sweep
          path: sweep.*

  mutants:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make mutants
      - run: make races
      - run: make seeded-reductions
      - run: make audit AUDIT_SHARD=1/1
      - run: make test-programs ONLY=ProgramCases CASE_OPTIONS=--audit
      - run: make test-engines ENGINES_SHARD=1/1 ENGINES_RUNS=5000

  open-scenarios:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 300
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make verify-long VERIFY_OPTIONS="--time-limit 3600"

  # The checker against an interpreter, on 200,000 programs that are new each night.
  programs:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make program-properties-long litmus-properties-long SEED="$GITHUB_RUN_NUMBER"
      - uses: actions/upload-artifact@v7
        if: ${{ failure() }}
        with:
          name: counterexamples
          path: build/counterexample-*.c
