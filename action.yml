name: bus-dev verify
description: Tell what a pull request breaks and which test proves it, with annotations and a summary

inputs:
  range:
    description: The commits to judge. The default is the pull request, as merged with its base.
    default: ""
  require:
    description: With "proven", a change that no test proves fails too.
    default: checked
  mutants:
    description: With "true", the faults in the new lines that no test notices are listed.
    default: "false"
  partial:
    description: With "warn", a change that a person must look at passes, with its annotations.
    default: fail
  working-directory:
    description: The folder of the project.
    default: .

runs:
  using: composite
  steps:
    # The project's own Python stays first on PATH.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install bus-dev
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/bus-dev"
        "$RUNNER_TEMP/bus-dev/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RANGE: ${{ inputs.range }}
        REQUIRE: ${{ inputs.require }}
        MUTANTS: ${{ inputs.mutants }}
        PARTIAL: ${{ inputs.partial }}
        BASE: ${{ github.base_ref }}
      run: |
        if [ -z "$RANGE$BASE" ]; then
          echo "::error::This is no pull request, so the input range is needed."
          exit 2
        fi
        options=(--format=github "--require=$REQUIRE")
        if [ "$MUTANTS" = true ]; then options+=(--mutants); fi
        code=0
        "$RUNNER_TEMP/bus-dev/bin/bus-dev" @verify "${options[@]}" -- "${RANGE:-origin/$BASE..HEAD}" || code=$?
        if [ "$code" = 3 ] && [ "$PARTIAL" = warn ]; then code=0; fi
        exit "$code"
