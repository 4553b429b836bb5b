name: ptxfmt
description: Check the formatting of NVIDIA PTX and lint it, with annotations on the lines at fault.
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Files and folders, one a line.
    default: .
  args:
    description: The command and options, separated by spaces.
    default: --check
  sarif-file:
    description: Write the findings to this file as SARIF, instead of as annotations.
    default: ""

runs:
  using: composite
  steps:
    - name: Identify the source
      id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" identify
    - name: Restore the binary
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/ptxfmt
        key: ptxfmt-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.id }}
    - name: Build the binary
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" build
    # Saved now, since a job that has findings fails, and would never save it.
    - name: Save the binary
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/ptxfmt
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Run ptxfmt
      shell: bash
      env:
        PTXFMT_PATHS: ${{ inputs.paths }}
        PTXFMT_ARGS: ${{ inputs.args }}
        PTXFMT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" run
