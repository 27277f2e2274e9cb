# Installs two of bus-dev's libraries at one commit, for a tool of your own.
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    env:
      # The clone URL of bus-dev, and the full id of the commit that you tested with.
      BUSDEV: git+${{ vars.BUSDEV_URL }}@${{ vars.BUSDEV_COMMIT }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: |
          pip install "$BUSDEV#subdirectory=packages/busdev-tokens" "$BUSDEV#subdirectory=packages/busdev-gitops"
          python -m unittest
