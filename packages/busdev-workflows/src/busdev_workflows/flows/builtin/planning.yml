description: Design a feature that exists
vars: {feature: null}
session: feature
start: find
states:
  find: {run: "@feature show {{feature}} --json", save: {field: id, var: feature}, ok: design}
  design:
    agent: "@design"
    tier: capable-1
    may_change: []
    save: {section: Design, of: "feature {{feature}}"}
    ok: approve-design
  approve-design: {gate: taste, ask: "Read the design with `bus-dev feature show {{feature}}`. Approve it?", ok: commit, fail: cancelled}
  commit: {run: "@commit -m 'Design feature {{feature}}'", ok: handoff}
