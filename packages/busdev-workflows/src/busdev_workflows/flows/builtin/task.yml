description: Take one task from todo to a verified commit
vars: {task: null, fresh: true, draft: false, verdict: "", message: ""}
takes_task: task
session: task
start: precheck
states:
  precheck:
    run: "@lifecycle precheck {{task}} --may-draft --json"
    save: [{field: fresh, var: fresh}, {field: draft, var: draft}, {field: name, var: message}]
    ok: draft
  draft: {run: "@flow run draft --var task={{task}}", when: {draft: true}, ok: wip}
  wip: {run: "@task update {{task}} wip", ok: implement}
  implement: {agent: "@implement", tier: standard, require_change: true, when: {fresh: true}, ok: take-up}
  # A task that was begun before may need no more change.
  take-up: {agent: "@implement", tier: standard, when: {fresh: false}, ok: check}
  check: {run: "@check --task={{task}}", ok: review, fail: fix}
  fix: {agent: "@fix", tier: standard, visits: 2, ok: check}
  review:
    agent: "@review"
    tier: capable-1
    may_change: []
    save:
      - {field: result, var: review}
      - {field: findings, section: Review, of: "task {{task}}"}
      - {field: message, var: message}
    ok: approve
    fail: address
  address: {agent: "@fix", tier: standard, visits: 1, ok: check}
  approve: {gate: objective, ask: "Task {{task}} passed its checks and its review. Verify and commit it?", ok: tidy, fail: cancelled}
  tidy: {run: "@stage", ok: record}
  record: {run: "@task record {{task}} --solution-from-diff --transition testing", ok: verify}
  verify: {run: "@task verify {{task}} --json", save: {field: verdict, var: verdict}, ok: consent, fail: partial}
  # After FAIL this gate is skipped, and the failure stands.
  partial:
    gate: irreversible
    when: {verdict: PARTIAL}
    ask: "The verdict of task {{task}} is PARTIAL. Fix what its Testing section names. Verify again?"
    ok: verify
  # Asked before the task is done. If the files change meanwhile, close fails for its stale verdict.
  consent: {run: "@lifecycle consent", ok: close}
  close: {run: "@task update {{task}} done", visits: 3, ok: commit, fail: verify}
  commit: {run: "@snapshot -m {{message}}", ok: confirm, fail: withdraw, refused: reopen, resume: close}
  reopen: {run: "@lifecycle withdraw {{task}} --reason 'a hook refused its commit'", keep_failure: true, ok: fix}
  withdraw: {run: "@lifecycle withdraw {{task}} --reason 'its commit failed'", ok: failed}
  confirm: {run: "@lifecycle confirm {{task}}", ok: done, fail: reverify}
  reverify: {run: "@flow run reverify --var task={{task}}", ok: done}
