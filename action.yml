name: permadiff check
description: Fails if a Terraform plan or folder would never converge, and says which attribute is the cause
branding:
  icon: refresh-cw
  color: red

inputs:
  paths:
    description: The plans as JSON, folders and task definitions to check, one on each line
    default: .
  arguments:
    description: More arguments for `permadiff check`, one on each line, such as --applied
    default: ""
  permadiff:
    description: The permadiff command to run; by default the one of this action is built
    default: ""

outputs:
  status:
    description: The exit status of `permadiff check`
    value: ${{ steps.check.outputs.status }}
  markdown:
    description: The path of the summary
    value: ${{ steps.check.outputs.markdown }}
  sarif:
    description: The path of the SARIF log
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.ci/action"'
      env:
        CHECK_PATHS: ${{ inputs.paths }}
        CHECK_ARGUMENTS: ${{ inputs.arguments }}
        PERMADIFF: ${{ inputs.permadiff }}
