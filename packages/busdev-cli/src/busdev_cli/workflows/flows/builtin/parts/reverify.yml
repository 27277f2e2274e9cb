description: Check a committed task, and verify it again if the tree is not the verified one
vars: {task: null}
start: confirm
states:
  confirm: {run: "@lifecycle confirm {{task}}", ok: check, fail: verify}
  check: {run: "@check", ok: done, fail: withdraw}
  verify: {run: "@task verify {{task}}", ok: close, fail: withdraw}
  close: {run: "@task update {{task}} done", ok: commit}
  commit: {run: "@snapshot -m 'Verify task {{task}} again'", ok: settled, fail: withdraw}
  settled: {run: "@lifecycle confirm {{task}}", ok: done, fail: withdraw}
  withdraw: {run: "@lifecycle withdraw {{task}} --reason 'it does not hold as committed'", ok: retract}
  retract: {run: "@commit -m 'Take task {{task}} back to testing'", ok: failed}
