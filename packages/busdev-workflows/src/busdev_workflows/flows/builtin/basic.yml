description: Implement a goal, fix until the checks pass, and commit
vars: {goal: null}
start: implement
states:
  implement: {agent: "@implement", tier: standard, require_change: true, ok: check}
  check: {run: "@check", ok: commit, fail: fix}
  fix: {agent: "@fix", tier: standard, visits: 2, ok: check}
  commit: {run: "@snapshot", ok: done, refused: fix}
