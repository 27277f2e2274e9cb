description: After finished tasks, update the docs, the learnings, the metrics and the features, and clean up
vars: {feature: "", branches: "", merged: false}
start: list
states:
  # A wrong feature fails here, so that only "there are none" is skipped below.
  list: {run: "@task list --feature={{feature}} --json", save: {file: "{{FLOW_DIR}}/tasks.json"}, ok: finished}
  finished: {run: "@lifecycle finished --feature={{feature}}", save: tasks, ok: docs, fail: skipped}
  docs:
    agent: "@sync-docs"
    tier: standard
    may_change: [":(glob)**/*.md", ":(glob)**/*.rst", ":(glob)**/*.adoc", ":(glob)**/README*", doc, docs]
    ok: learnings
  learnings:
    agent: "@learnings"
    tier: cheap
    may_change: []
    save: {file: .bus/memory/learnings.md, append: true}
    ok: metrics
  metrics: {run: "@lifecycle metrics {{tasks}}", ok: features}
  features: {run: "@lifecycle settle {{tasks}}", ok: commit}
  commit: {run: "@commit -m 'Wrap up tasks {{tasks}}'", ok: branches}
  branches:
    run: "@lifecycle branches --json"
    save: [{field: branches, var: branches}, {field: any, var: merged}]
    ok: approve-clean-up
  approve-clean-up:
    gate: irreversible
    when: {merged: true}
    ask: "Delete these merged branches and their worktrees: {{branches}}?"
    ok: clean-up
    fail: done
  clean-up: {run: "@lifecycle branches --delete={{branches}}", when: {merged: true}, ok: done}
