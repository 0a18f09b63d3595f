name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The format and the linters' findings differ between releases of LLVM, so CI keeps to one distribution.
    container: debian:12
    timeout-minutes: 30
    steps:
      - name: Install git for the checkout
        run: apt-get update -qq && apt-get install -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # one stage builds release 1.0
      - name: Build, lint and test
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run
