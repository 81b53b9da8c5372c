git ls-files -z -- PATHS | grep -qz . && { git ls-files -zmod --exclude-standard -- PATHS | xargs -0 git add -A -- && git commit -q --amend --allow-empty --no-edit --no-verify; } || true
