description: Draft the sections that a task lacks
vars: {task: null, background: "", criteria: "", design: "", plan: ""}
start: draft
states:
  draft:
    agent: "@draft"
    tier: capable-1
    may_change: []
    visits: 3
    save:
      - {field: background, var: background}
      - {field: criteria, var: criteria}
      - {field: design, var: design}
      - {field: plan, var: plan}
    ok: draft-check
  draft-check:
    run: "@lifecycle draft -- {{task}} {{background}} {{criteria}} {{design}} {{plan}}"
    save: sections
    ok: approve-draft
    fail: draft
  approve-draft: {gate: objective, ask: "{{sections}}\n\nBuild task {{task}} as drafted?", ok: write, fail: cancelled}
  write: {run: "@lifecycle draft --write -- {{task}} {{background}} {{criteria}} {{design}} {{plan}}", ok: done}
