name: Check BMad overrides
description: Puts what a pull request changes in the job's summary, and annotates overrides that break a skill or have no effect.

inputs:
  project:
    description: The directory that contains _bmad/.
    default: .
  base:
    description: What to compare with. The checkout needs its history. With none, nothing is compared. The default is the commit that the pull request is merged into.
    default: ${{ github.event.pull_request.base.sha }}
  require:
    description: The packs that the team layer must load, one `SOURCE` or `SOURCE REF` per line.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        PROJECT: ${{ inputs.project }}
        BASE: ${{ inputs.base }}
        REQUIRE: ${{ inputs.require }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
