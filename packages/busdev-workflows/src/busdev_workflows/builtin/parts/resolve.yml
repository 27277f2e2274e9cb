description: Put a task's changes on top of those that they conflict with, have an agent join them, and commit
vars: {task: null, branch: null, conflicts: "", goal: "", message: ""}
start: merge
states:
  merge:
    run: "@lifecycle merge {{branch}} --json"
    save: [{field: conflicts, var: conflicts}, {field: goal, var: goal}, {field: message, var: message}]
    ok: resolve
  resolve: {agent: "@resolve", tier: standard, ok: resolved}
  resolved: {run: "@lifecycle resolved {{conflicts}}", ok: check}
  check: {run: "@check", ok: commit}
  commit: {run: "@snapshot -m {{message}}", ok: done}
