name: skillrec verify
description: Replay each Agent Skill's test cases in a sandbox, and fail if a skill no longer does what was recorded
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: A skill, or a folder of skills
    default: .agents/skills
  changed:
    description: "Verify only the skills that changed since this git ref. The checkout needs `fetch-depth: 0`"
    default: ""
  shard:
    description: Verify only one part of the skills, written I/N
    default: ""
  jobs:
    description: How many cases to run at once
    default: ""
  deps:
    description: The folder that holds the skills' dependency folders and their lock files
    default: ""
  junit:
    description: Where to write JUnit XML
    default: ""

runs:
  using: composite
  steps:
    - name: Build skillrec, unless it is installed
      shell: bash
      run: |
        if ! command -v skillrec >/dev/null; then
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/skillrec"
          echo "$RUNNER_TEMP/skillrec/bin" >>"$GITHUB_PATH"
        fi
    - name: Verify the skills
      shell: bash
      # Inputs pass through the environment, so that a branch's name cannot become code.
      env:
        SKILLS: ${{ inputs.path }}
        CHANGED: ${{ inputs.changed }}
        SHARD: ${{ inputs.shard }}
        JOBS: ${{ inputs.jobs }}
        DEPS: ${{ inputs.deps }}
        JUNIT: ${{ inputs.junit }}
      run: |
        skillrec verify --github --summary "$GITHUB_STEP_SUMMARY" \
          ${CHANGED:+"--changed=$CHANGED"} ${SHARD:+"--shard=$SHARD"} ${JOBS:+"--jobs=$JOBS"} \
          ${DEPS:+"--deps=$DEPS"} ${JUNIT:+"--junit=$JUNIT"} -- "$SKILLS"
