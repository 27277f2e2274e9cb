description: Do a feature's review, audit or qa, record the result, and commit
vars: {feature: null, kind: null}
changes_features: feature
start: due
states:
  due: {run: "@lifecycle due {{feature}} {{kind}}", ok: assess}
  assess:
    agent: "@assess"
    tier: capable-1
    may_change: []
    save: [{field: result, var: result}, {field: findings, file: "{{FLOW_DIR}}/findings.md"}]
    ok: record
    fail: record
  record: {run: "@feature record {{feature}} {{kind}} {{result}} --from-file {{FLOW_DIR}}/findings.md", ok: follow-up}
  follow-up: {run: "@lifecycle follow-up {{feature}} {{kind}}", ok: commit}
  commit: {run: "@commit -m 'Record the {{kind}} of feature {{feature}}: {{result}}'", ok: done}
