# .github/workflows/feature.yml: one runner and one pull request for each ready task of a feature.
# It needs `deliver: branch` and `publish: open-pr` in .bus/dev.yml, the secret ANTHROPIC_API_KEY,
# and the variable BUS_DEV: a Git URL of your copy of bus-dev, as in git+https://HOST/bus-dev@COMMIT
name: Build a feature

on:
  workflow_dispatch:
    inputs:
      feature:
        description: The feature's id, such as F1
        required: true

permissions:
  contents: read

concurrency: feature-${{ inputs.feature }}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      tasks: ${{ steps.ready.outputs.tasks }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install the tools
        env:
          BUS_DEV: ${{ vars.BUS_DEV }}
        run: pipx install "$BUS_DEV"
      - id: ready
        name: List the ready tasks that have no branch yet
        shell: bash
        env:
          FEATURE: ${{ inputs.feature }}
        run: |
          branches=$(git for-each-ref --format='%(refname:strip=3)' refs/remotes/origin)
          tasks=$(bus-dev task list "--feature=$FEATURE" --ready --json |
            jq -c --arg branches "$branches" 'map(.id | select("task-\(.)" | IN($branches | splits("\n")) | not))')
          echo "tasks=$tasks" >>"$GITHUB_OUTPUT"

  build:
    needs: plan
    if: needs.plan.outputs.tasks != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(needs.plan.outputs.tasks) }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install the tools
        env:
          BUS_DEV: ${{ vars.BUS_DEV }}
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap
          sudo sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
          pipx install "$BUS_DEV"
          npm install --global @anthropic-ai/claude-code
      # Install the project's dependencies here, as for its tests.
      - name: Set up Git
        run: |
          gh auth setup-git --force --hostname "${GITHUB_SERVER_URL#https://}"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
      - name: Build the task
        env:
          TASK: ${{ matrix.task }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          bus-dev task run "$TASK" --auto --worktree --branch "task-$TASK" --sandbox require
          bus-dev publish # A failed push only warns above.
