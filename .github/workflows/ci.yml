name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      SLIPWAY_STACK_CACHE: /tmp/slipway-stack
      # The runner comes with Chrome, and Ubuntu's chromium is a snap.
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
        # The upgrade test builds an earlier release from the history.
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v4
        with: { node-version: 20, cache: npm }
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: /tmp/slipway-stack
          key: stack-${{ runner.os }}-${{ hashFiles('tools/local-stack/system/binaries.ts') }}
      - run: .ci/run
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: npm run test:soak && .ci/check-package git
        env:
          SLIPWAY_SIMULATION_SEED: ${{ github.run_number }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag slipway .
      - run: docker run --rm --read-only slipway crds >/dev/null
