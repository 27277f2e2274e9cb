- id: bus-dev-verify
  name: bus-dev verify
  description: Judge the commits that are being pushed
  language: python
  # pre-commit puts the hook's own Python first on PATH, which has none of the project's packages.
  entry: >-
    sh -c 'program=$(command -v bus-dev); PATH=${PATH#*:}; unset VIRTUAL_ENV;
    exec "$program" @verify "$@" ${PRE_COMMIT_FROM_REF:+"$PRE_COMMIT_FROM_REF..$PRE_COMMIT_TO_REF"}' bus-dev
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
