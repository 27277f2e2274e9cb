description: Check a committed task, and verify it again if the tree is not the verified one
vars: {task: null}
start: confirm
states:
  confirm: {run: "@lifecycle confirm {{task}}", ok: check, fail: verify}
  check: {run: "@check --task={{task}}", ok: done, fail: reopen}
  reopen: {run: "@lifecycle withdraw {{task}} --reason 'it does not hold as committed'", ok: verify}
  verify: {run: "@task verify {{task}}", visits: 2, ok: close, fail: withdraw}
  close: {run: "@task update {{task}} done", ok: commit, fail: reopen}
  commit: {run: "@snapshot -m 'Verify task {{task}} again'", ok: settled, fail: reopen}
  settled: {run: "@lifecycle confirm {{task}}", ok: done, fail: reopen}
  withdraw: {run: "@lifecycle withdraw {{task}} --reason 'it does not hold as committed'", ok: retract}
  retract: {run: "@commit -m 'Take task {{task}} back to testing'", ok: failed}
