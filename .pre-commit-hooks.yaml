- id: bus-dev-verify
  name: bus-dev verify
  description: Judge the commits that are being pushed
  language: python
  # pre-commit puts the hook's own Python first on PATH, which has none of the project's packages.
  # The work starts at the newest commit that a remote has, so a rebase brings in nobody else's.
  entry: >-
    sh -c 'program=$(command -v bus-dev); PATH=${PATH#*:}; unset VIRTUAL_ENV;
    from=$PRE_COMMIT_FROM_REF to=$PRE_COMMIT_TO_REF;
    exec "$program" @verify "$@" ${from:+"$(git merge-base "$to" "$from" $(git rev-parse --remotes))..$to"}' bus-dev
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
