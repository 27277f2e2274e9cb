description: Make one change from a sentence, check it and have it reviewed
vars: {goal: null, tags: "", start: "", begun: "", message: Make the change that was asked for, findings: "", verdict: "", doubts: "", proving: ""}
start: implement
states:
  implement: {agent: "@implement", tier: standard, require_change: true, ok: check}
  check: {run: "@check --since={{start}}", ok: review, fail: fix}
  fix: {agent: "@fix", tier: standard, visits: 2, ok: check}
  review:
    agent: "@review"
    tier: capable-1
    may_change: []
    save: [{field: result, var: review}, {field: findings, var: findings}, {field: message, var: message}]
    ok: judge
    fail: address
  address: {agent: "@fix", tier: standard, visits: 1, ok: check}
  judge:
    run: "@lifecycle judge {{start}} --tags={{tags}} --revision --json"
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
    ask: "The change is PARTIAL: {{doubts}}. Allow that with a reason (`accept --reason`), or fix it. Judge it again?"
    ok: judge
  commit: {run: "@snapshot -m {{message}}", ok: done, refused: fix}
