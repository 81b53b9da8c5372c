//! Cutting a fixture's git history.

use verifier::cases::trim_history;
use verifier::replay::Job;
use verifier::sandbox::Choice;

use crate::support::{World, clean};

#[test]
fn only_the_history_that_a_script_needs_is_kept_and_commits_keep_their_ids() {
    let world = World::new(Choice::Auto);
    world.bash(
        "git init -qb main; git config user.name a; git config user.email a@example.com
        for n in 1 2 3 4; do echo $n > n; git add n; git commit -qm $n; [ $n != 2 ] || git tag -am two v2; done
        echo staged > s; git add s",
    );
    let stage = world.stage();
    let run = |tree: &snapshot::Tree, script: &str| {
        stage
            .run(&Job {
                before: snapshot::diff(&stage.start().tree, tree),
                ..world.job(script)
            })
            .unwrap()
    };
    for (script, kept) in [
        (
            "git rev-parse HEAD; git status --short; git diff --cached",
            Some("4\n"),
        ),
        ("git diff v2 HEAD", Some("2\n4\n")),
        ("git log --format=%s v2..HEAD", None),
    ] {
        let whole = clean(&run(&stage.start().tree, script));
        let suffices =
            |tree: &_| Ok::<_, verifier::Error>(run(tree, script).stdout == whole.as_bytes());
        let trimmed = trim_history(&stage, &stage.start().tree, suffices).unwrap();
        let list = "git fsck --no-progress >&2 && git cat-file --batch-all-objects --batch | grep -ax '[0-9]' | sort -u";
        assert_eq!(
            trimmed.map(|tree| clean(&run(&tree, list))).as_deref(),
            kept,
            "{script}"
        );
    }
}
