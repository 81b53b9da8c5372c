# shellcheck shell=bash
# Puts the skill and its callees where SKILL.md's command looks for them. They are links that git ignores, so that a
# task which searches or commits the whole folder does not take them along.
(
  mkdir -p "$SKILLREC_WORKSPACE/.agents/skills" && cd "$SKILLREC_WORKSPACE/.agents/skills" || exit
  echo '*' >|.gitignore
  for skill in "$SKILLREC_SUPPORT"/skill/*; do rm -rf "./${skill##*/}" && ln -s "$skill" .; done
)
