# For .gitlab-ci.yml. Set the variable BUS_DEV to a Git URL of your copy of bus-dev: git+https://HOST/bus-dev@COMMIT
verify:
  image: python:3.12 # It needs Python, Git and the project's tools.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  # To let PARTIAL only warn, add `allow_failure: {exit_codes: 3}`.
  before_script:
    - python3 -I -m venv "$HOME/bus-dev"
    - '"$HOME/bus-dev/bin/pip" install --quiet "$BUS_DEV"'
    # Install the project's dependencies here, as for its tests.
  script:
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - status=0
    - '"$HOME/bus-dev/bin/bus-dev" @verify "$base..HEAD" --format markdown -o verify.md || status=$?'
    - cat verify.md
    - exit "$status"
  artifacts:
    when: always
    expose_as: bus-dev verify
    paths: [verify.md]
