# .github/workflows/verify.yml. Replace OWNER/bus-dev@COMMIT with your copy of bus-dev.
name: Verify

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      # Install the project's dependencies here, as for its tests.
      - uses: OWNER/bus-dev@COMMIT
