//! What a call may destroy or publish.

use serde::Deserialize;

use super::{Known, Pattern, TABLE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    /// It deletes what its words name, or mirrors one place onto another.
    Deletes,
    /// It moves files, also onto those that exist.
    Moves,
    /// It adds to an archive that exists, where others write a new one.
    UpdatesArchive,
    /// It throws away the changes to all files that git tracks.
    DiscardsChanges,
    /// The same, for the paths that it names.
    DiscardsNamed,
    DiscardsUntracked,
    DiscardsIgnored,
    /// It moves the branch to another commit, whatever only the branch leads to.
    DiscardsCommits,
    /// It checks another branch out.
    Switches,
    /// It tags or pushes what is checked out.
    Publishes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    does: Harm,
    names: Vec<String>,
    args: Option<Pattern>,
    unless: Option<Pattern>,
}

impl Known {
    pub fn may(&self, harm: Harm) -> bool {
        let is_named = |rule: &&Rule| rule.names.iter().any(|name| name == self.call.program());
        let mut rules = TABLE
            .harm
            .iter()
            .filter(|rule| rule.does == harm)
            .filter(is_named);
        rules.any(|rule| {
            let fits = |pattern: &Pattern| pattern.is_match(&self.arguments());
            rule.args.as_ref().is_none_or(fits) && !rule.unless.as_ref().is_some_and(fits)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Harm::*;
    use crate::shell::Line;

    #[test]
    fn each_harm_is_told_from_the_harmless_calls_beside_it() {
        for (harm, harmful, harmless) in [
            (Deletes, "find . -name '*.o' -delete", "find . -name '*.o'"),
            (Deletes, "rsync -a --delete a/ b/", "rsync -a a/ b/"),
            (Deletes, "xargs rm -f", "xargs cat"),
            (Moves, "mv -v a b", "mv -vn a b"),
            (UpdatesArchive, "zip -qr a.zip b", "zip -u a.zip b"),
            (UpdatesArchive, "7z a a.7z b", "7z x a.7z"),
            (
                DiscardsChanges,
                "git -C a reset -q --hard",
                "git reset HEAD~",
            ),
            (
                DiscardsChanges,
                "git checkout -qf main",
                "git checkout -b fix",
            ),
            (DiscardsNamed, "git restore a", "git restore --staged a"),
            (DiscardsNamed, "git checkout -- a", "git checkout main"),
            (DiscardsUntracked, "git clean -fd", "git clean -nd"),
            (DiscardsIgnored, "git clean -fdx", "git clean -fd"),
            (
                DiscardsCommits,
                "git reset --hard origin/main",
                "git reset --hard HEAD~2",
            ),
            (Switches, "git switch -c fix", "git checkout -- a"),
            (Publishes, "git tag -am Release v1", "git tag -l 'v*'"),
            (
                Publishes,
                "npm version minor",
                "npm version minor --no-git-tag-version",
            ),
        ] {
            let may = |text| crate::table::known(&Line::new(text)).any(|known| known.may(harm));
            assert_eq!((may(harmful), may(harmless)), (true, false), "{harmful}");
        }
    }
}
