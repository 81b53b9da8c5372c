echo mine > unrelated-work
git add -f unrelated-work
echo more >> unrelated-work
