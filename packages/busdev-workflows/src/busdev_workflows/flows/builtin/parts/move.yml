description: Change the status of features, and commit
vars: {features: null, status: null}
changes_features: features
start: move
states:
  move: {run: "@lifecycle move {{features}} {{status}}", ok: commit}
  commit: {run: "@commit -m 'Move {{features}} to {{status}}'", ok: done}
