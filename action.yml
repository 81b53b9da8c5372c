name: skillrec verify
description: Check that each Agent Skill came through the gate unedited, and replay its test cases in a sandbox
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: A skill, or a folder of skills
    default: .agents/skills
  gate:
    description: Also fail a skill that was edited, was never promoted, fails lint or breaks the policy
    default: "true"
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
    - name: Install skillrec, unless it is installed
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/scripts/install-for-action.sh"
    - name: Set up bubblewrap
      # A runner of your own outlives the job, so its packages and kernel settings are left to you.
      if: runner.os == 'Linux' && runner.environment == 'github-hosted' && !job.container.id
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends bubblewrap
        fi
        sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
    - name: Verify the skills
      shell: bash
      # Inputs pass through the environment, so that a branch's name cannot become code.
      env:
        SKILLS: ${{ inputs.path }}
        GATE: ${{ inputs.gate }}
        CHANGED: ${{ inputs.changed }}
        SHARD: ${{ inputs.shard }}
        JOBS: ${{ inputs.jobs }}
        DEPS: ${{ inputs.deps }}
        JUNIT: ${{ inputs.junit }}
      run: |
        case ${GATE:-true} in [Ff]alse | FALSE) gate='' ;; *) gate=--gate ;; esac
        # A push has no base branch, and may have no commit before it. Then every skill is verified.
        if [ "${GITHUB_EVENT_NAME:-}" = push ] && ! git rev-parse -q --verify --end-of-options "$CHANGED^{commit}" >/dev/null; then
          CHANGED=''
        fi
        skillrec verify $gate --github --summary "$GITHUB_STEP_SUMMARY" \
          ${CHANGED:+"--changed=$CHANGED"} ${SHARD:+"--shard=$SHARD"} ${JOBS:+"--jobs=$JOBS"} \
          ${DEPS:+"--deps=$DEPS"} ${JUNIT:+"--junit=$JUNIT"} -- "$SKILLS"
