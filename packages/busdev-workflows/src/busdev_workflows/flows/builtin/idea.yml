description: Turn an idea into a feature with criteria, a design and tasks
vars: {idea: null, design: auto, needs_design: true, small: false, question: "Build this?"}
choices: {design: [auto, skip], needs_design: [true, false]}
session: feature
start: discovery
states:
  discovery:
    agent: "@discovery"
    tier: capable-1
    may_change: []
    save:
      - {field: title, var: title}
      - {field: summary, var: summary}
      - {field: summary, file: "{{FLOW_DIR}}/summary.md"}
      - {field: needs_design, var: needs_design}
      - {field: small, var: small}
    ok: small
  small: {run: "@lifecycle small -- {{idea}}", when: {small: true}, save: question, ok: approve-idea}
  approve-idea: {gate: taste, ask: "{{title}}\n\n{{summary}}\n\n{{question}}", ok: create, fail: cancelled}
  create: {run: "@lifecycle create -- {{title}}", save: feature, ok: note}
  note: {run: "@feature update {{feature}} --section Notes --from-file {{FLOW_DIR}}/summary.md", ok: criteria}
  criteria:
    agent: "@criteria"
    tier: standard
    may_change: []
    visits: 3
    save:
      - {field: goal, section: Goal, of: "feature {{feature}}"}
      - {field: scope, section: Scope, of: "feature {{feature}}"}
      - {field: criteria, section: Acceptance Criteria, of: "feature {{feature}}"}
    ok: feature-check
  feature-check: {run: "@feature check {{feature}} --as active", ok: approve-feature, fail: criteria}
  approve-feature: {gate: objective, ask: "Feature {{feature}} has its goal, scope and criteria. Go on?", ok: design, fail: cancelled}
  design:
    agent: "@design"
    tier: capable-1
    may_change: []
    when: {design: auto, needs_design: true}
    save: {section: Design, of: "feature {{feature}}"}
    ok: approve-design
  approve-design:
    gate: taste
    when: {design: auto, needs_design: true}
    ask: "Read the design with `bus-dev feature show {{feature}}`. Approve it?"
    ok: decompose
    fail: cancelled
  decompose:
    agent: "@decompose"
    tier: capable-1
    may_change: []
    visits: 3
    save: {field: tasks, file: "{{FLOW_DIR}}/tasks.json"}
    ok: batch-check
  batch-check: {run: "@lifecycle batch {{feature}} {{FLOW_DIR}}/tasks.json", ok: approve-tasks, fail: decompose}
  approve-tasks: {gate: objective, ask: "Create the tasks in {{FLOW_DIR}}/tasks.json?", ok: batch-create, fail: cancelled}
  batch-create: {run: "@task batch-create --file {{FLOW_DIR}}/tasks.json --feature {{feature}}", ok: commit}
  commit: {run: "@commit -m 'Plan feature {{feature}}: {{title}}'", ok: next}
  next: {run: "@lifecycle handoff {{feature}}", ok: handoff}
