# .github/workflows/issue.yml: an issue that gets the label bus-dev becomes a pull request.
# It needs `publish: open-pr` in .bus/dev.yml, the secret ANTHROPIC_API_KEY,
# and the variable BUS_DEV: a Git URL of your copy of bus-dev, as in git+https://HOST/bus-dev@COMMIT
name: Build an issue

on:
  issues:
    types: [labeled]

permissions:
  contents: read

concurrency: issue-${{ github.event.issue.number }}

jobs:
  build:
    # Only the project's members can add a label. Read a stranger's issue before you do.
    if: github.event.label.name == 'bus-dev'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      issues: read
      pull-requests: write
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
      - name: Build the issue
        env:
          ISSUE: ${{ github.event.issue.number }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          bus-dev "do" --issue "$ISSUE" --branch "issue-$ISSUE" --sandbox require
          bus-dev publish # A failed push only warns above.
