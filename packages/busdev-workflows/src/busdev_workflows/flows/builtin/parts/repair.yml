description: Merge a base that has moved, have an agent repair what that breaks, and check and review the result
vars:
  request: null
  fork: null
  start: null
  base: null
  tags: ""
  goal: ""
  conflicts: ""
  conflicted: false
  unrepaired: ""
  findings: ""
  verdict: ""
  doubts: ""
  proving: ""
start: merge
states:
  merge:
    run: "@lifecycle merge {{start}} {{fork}} {{request}} --json"
    save:
      - {field: conflicts, var: conflicts}
      - {field: conflicted, var: conflicted}
      - {field: goal, var: goal}
      - {field: unrepaired, var: unrepaired}
    ok: resolve
  resolve: {agent: "@resolve", tier: standard, when: {conflicted: true}, ok: resolved}
  resolved: {run: "@lifecycle resolved {{conflicts}}", when: {conflicted: true}, ok: check}
  check: {run: "@check --since={{start}}", ok: review, fail: fix}
  # The agent gets the conflict or the failure, once. After a conflict this is skipped, and the failure stands.
  fix: {agent: "@fix", tier: standard, when: {conflicted: false}, visits: 1, ok: check}
  review:
    agent: "@review"
    tier: capable-1
    may_change: []
    save: [{field: result, var: review}, {field: findings, var: findings}]
    ok: judge
  judge:
    run: "@lifecycle judge {{start}} --tags={{tags}} --json"
    save:
      - {field: verdict, var: verdict}
      - {field: evidence, var: evidence}
      - {field: why, var: why}
      - {field: doubts, var: doubts}
      - {field: proving, var: proving}
    ok: commit
    fail: partial
  partial:
    gate: irreversible
    when: {verdict: PARTIAL}
    ask: "The repair is PARTIAL: {{doubts}}. Allow that with a reason (`accept --reason`), or fix it. Judge it again?"
    ok: judge
  commit: {run: "@lifecycle commit-merge {{start}} {{base}}", ok: done}
