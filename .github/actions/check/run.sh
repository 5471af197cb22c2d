#!/usr/bin/env bash
set -euo pipefail

# GitHub drops a step summary above 1 MiB. The remainder is for the truncation notice.
readonly MAX_SUMMARY_BYTES=1000000

# Prints the revision to compare with. A pull request's `base.sha` can be older than the commit that
# GitHub merged it into, and the commits in between belong to other authors.
resolve_base() {
  if [[ $BASE != "${PULL_REQUEST_BASE:-}" ]]; then
    echo "$BASE"
  elif [[ $(resolve_commit HEAD^2) == "${PULL_REQUEST_HEAD:-none}" ]]; then
    resolve_commit HEAD^1
  else
    resolve_commit "refs/remotes/origin/${GITHUB_BASE_REF:-}" || echo "$BASE"
  fi
}

resolve_commit() {
  git -C "$PROJECT" rev-parse --verify --quiet "$1^{commit}"
}

# Appends the Markdown file $1 to the step summary, truncated at the end of a line if necessary.
append_summary() {
  if (($(wc -c < "$1") <= MAX_SUMMARY_BYTES)); then
    cat "$1"
  else
    # The notice comes first, because the truncated text can end inside a code block.
    printf '%s\n\n' "**This summary is truncated. Run \`skilltailor diff --base\` to see every change.**"
    head -c "$MAX_SUMMARY_BYTES" "$1" | LC_ALL=C sed '$d'
  fi >> "$GITHUB_STEP_SUMMARY"
}

check_arguments=(--format github)
line_number=0
while IFS=$' \t\r' read -r source ref extra_fields; do
  line_number=$((line_number + 1))
  if [[ -n $extra_fields ]]; then
    # The line is not printed, because a URL can contain credentials.
    echo "::error title=skilltailor::Line $line_number of the input \`require\` is not SOURCE or SOURCE REF."
    exit 2
  fi
  # With `=`, a value that starts with a hyphen is not parsed as an option.
  if [[ -n $source ]]; then check_arguments+=("--require=$source"); fi
  if [[ -n $ref ]]; then check_arguments+=("--ref=$ref"); fi
done <<< "${REQUIRE:-}"

if ! command -v skilltailor > /dev/null; then
  # From the action's own checkout, so that the project's settings for cargo have no say.
  (cd "$GITHUB_ACTION_PATH/../../.." && cargo install --locked --path . --root "$RUNNER_TEMP/skilltailor")
  PATH=$RUNNER_TEMP/skilltailor/bin:$PATH
fi

# An override that does not parse stops the comparison, and still needs its annotation.
status=0
if [[ -n $BASE ]]; then
  report=$(mktemp)
  trap 'rm -f "$report"' EXIT
  skilltailor --project-root="$PROJECT" diff --base="$(resolve_base)" --format markdown > "$report" || status=$?
  append_summary "$report"
fi
# `check` reports each patch that is left, and a checkout without skills has nothing to patch.
skilltailor --project-root="$PROJECT" apply || echo "Not everything was applied."
skilltailor --project-root="$PROJECT" check "${check_arguments[@]}" || status=$?
exit "$status"
