# Tests every module of a superproject, with one job each. A matrix has at most 256 jobs, and they do not wait for `bus`.
# Set the repository variable BUSDEV to a pip requirement, such as git+https://github.com/OWNER/bus-dev@COMMIT.
name: Test every module
on: [push, pull_request]
permissions:
  contents: read
env:
  BUSDEV: ${{ vars.BUSDEV }}
jobs:
  modules:
    runs-on: ubuntu-latest
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - run: pipx install "$BUSDEV"
      - run: bus-dev each --check test
      - id: list
        run: |
          names=$(bus-dev each --list --json)
          echo "names=$names" >> "$GITHUB_OUTPUT"
  test:
    needs: modules
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        module: ${{ fromJSON(needs.modules.outputs.names) }}
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - run: pipx install "$BUSDEV"
      - run: bus-dev each --only "$MODULE" test
        env:
          MODULE: ${{ matrix.module }}
