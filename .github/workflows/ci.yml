name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11", options: ""}
          - {os: ubuntu-latest, python: "3.12", options: ""}
          - {os: ubuntu-latest, python: "3.13", options: ""}
          - {os: ubuntu-latest, python: "3.11", options: --lowest}
          - {os: macos-latest, python: "3.13", options: ""}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: tools/test ${{ matrix.options }}
      - run: tools/test --slow ${{ matrix.options }}

  lint-and-install:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # tools/test-install clones this checkout
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: tools/lint
      - run: |
          GOBIN="$RUNNER_TEMP" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          PATH="$RUNNER_TEMP:$PATH" tools/lint-workflows
      - run: tools/test-install

  page:
    runs-on: ubuntu-latest # It comes with Chromium.
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: tools/test-ui

  agents:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: sudo apt-get update -q && sudo apt-get install -qy bubblewrap
      # Ubuntu keeps namespaces from other users than root.
      - run: sudo env "PATH=$PATH" tools/test-agents
