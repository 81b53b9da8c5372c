git symbolic-ref -q HEAD
printf '\0'
git rev-list -n 1 HEAD --not --remotes
printf '\0'
git --no-optional-locks status --porcelain -z --no-renames -unormal --ignored=matching
