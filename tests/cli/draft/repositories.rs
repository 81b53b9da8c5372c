//! Repositories as people have them. Each task commits, and must be reproduced.

use super::Draft;
use crate::support::World;

const START: &str = "seq 3 > list; git add .; git commit -qm Start";
const COMMANDS: [&str; 2] = ["sort -r list -o list", "git commit -qam Reverse"];

fn passes(world: &World, setup: &str) {
    let draft = Draft::recorded(world, setup, "Reverse the list", &COMMANDS, "pass");
    assert_eq!(draft.kept(), [1, 2]);
}

#[test]
fn a_clone_that_borrows_its_objects() {
    let lender = format!("git init -q ../lender; (cd ../lender; {START})");
    passes(
        &World::new(),
        &format!("{lender}; git clone -q --shared ../lender ."),
    );
}

#[test]
fn a_worktree_with_reftables() {
    let world = World::new();
    if !world.bash("git init -h || :").contains("ref-format") {
        return eprintln!("this git has no reftables: they came with 2.45");
    }
    let main = format!("git init -q --ref-format=reftable ../main; cd ../main; {START}");
    passes(&world, &format!("{main}; git worktree add -q ../work"));
}

#[test]
fn a_new_repository_gets_the_branch_that_git_chose() {
    let world = World::new();
    let setup = "git config --global --unset init.defaultBranch; seq 3 > list";
    let commands = ["git init -q", "git add list; git commit -qm Start"];
    Draft::recorded(&world, setup, "Start a repository", &commands, "pass");
}
