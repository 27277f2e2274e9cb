description: Take a specified feature through design, tasks, review, audit and QA to done
vars: {feature: null}
start: feature-check
states:
  feature-check: {run: "@feature check {{feature}} --as active", ok: find-tasks}
  find-tasks: {run: "@lifecycle planned {{feature}}", save: planned, ok: planning}
  planning: {run: "@flow run planning --var feature={{feature}}", when: {planned: false}, ok: decompose}
  decompose:
    agent: "@decompose"
    tier: capable-1
    may_change: []
    when: {planned: false}
    visits: 3
    save: {field: tasks, file: "{{FLOW_DIR}}/tasks.json"}
    ok: batch-check
  batch-check:
    run: "@lifecycle batch {{feature}} {{FLOW_DIR}}/tasks.json"
    when: {planned: false}
    ok: approve-tasks
    fail: decompose
  approve-tasks:
    gate: objective
    when: {planned: false}
    ask: "Create the tasks in {{FLOW_DIR}}/tasks.json?"
    ok: batch-create
    fail: cancelled
  batch-create:
    run: "@task batch-create --file {{FLOW_DIR}}/tasks.json --feature {{feature}}"
    when: {planned: false}
    ok: activate
  activate: {run: "@feature update {{feature}} active", ok: commit}
  commit: {run: "@commit -m 'Start feature {{feature}}'", ok: tasks}
  tasks: {run: "@task run --feature {{feature}}", ok: verifying}
  verifying: {run: "@flow run move --var features={{feature}} --var status=verifying", ok: review}
  review: {run: "@flow run assess --var feature={{feature}} --var kind=review", ok: audit}
  audit: {run: "@flow run assess --var feature={{feature}} --var kind=audit", ok: qa}
  qa: {run: "@flow run assess --var feature={{feature}} --var kind=qa", ok: released}
  # The last pass made it done, so this fails only if one did not pass.
  released: {run: "@lifecycle due {{feature}} released", ok: done}
