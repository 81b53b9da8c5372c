//! What the person did in an editor, as commands that fit again after the file has moved on.

use recorder::Recording;
use similar::{DiffTag, TextDiff};
use snapshot::{Entry, Store};
use verifier::replay::Location;

use super::unattended::with_heredoc;
use crate::Result;
use crate::evidence::{FileChange, Roots, in_git, parents, text_of};
use crate::program::{Assets, Runner, Step};
use crate::shell::{Line, double_quoted, quote};
use crate::table::Role;

const CONTEXT_LINES: usize = 3;
/// A longer text is a file of the skill, and no part of the script. Values are not looked for in
/// it.
const LONGEST_INLINE: usize = 64 << 10;

/// Turns changed files into commands.
pub struct Editing<'a> {
    pub recording: &'a Recording,
    pub store: &'a Store,
    pub roots: Roots,
}

impl Editing<'_> {
    /// One step for each path that `edit` changed.
    pub(super) fn steps(&self, edit: Step) -> Result<Vec<Step>> {
        let changes = &edit.evidence.changes;
        let moves_a_ref = |change: &FileChange| {
            in_git(change.at.path())
                && change
                    .at
                    .path()
                    .iter()
                    .any(|name| name == "refs" || name == "HEAD")
        };
        let opens_a_file = edit
            .main_call()
            .is_some_and(|known| known.call.operands().next().is_some());
        let obstacle = match edit.runner {
            _ if changes.iter().any(moves_a_ref) => {
                "the repository was changed from another program, which cannot be replayed"
            }
            Runner::Script if self.recording.start.is_none() && opens_a_file => {
                "the imported file does not hold what was saved in the editor"
            }
            Runner::Script => "",
            _ => "a file outside the workspace and the home was edited, which cannot be replayed",
        };
        if !obstacle.is_empty() {
            let command = if edit.line().text.is_empty() {
                Line::new(":")
            } else {
                edit.command.clone()
            };
            return Ok(vec![Step {
                runner: Runner::Person,
                reason: obstacle.to_owned(),
                command,
                ..edit
            }]);
        }
        let is_gone = |at: Location| {
            changes
                .iter()
                .any(|other| other.at == at && other.after.is_none())
        };
        let own: Vec<&FileChange> = edit
            .evidence
            .file_changes()
            .filter(|change| !parents(&change.at).next().is_some_and(is_gone))
            .collect();
        if own.is_empty() {
            return Ok(vec![Step {
                role: Role::Look,
                ..edit.with_evidence(|evidence| evidence.changes.clear())
            }]);
        }
        own.into_iter()
            .map(|change| self.step(&edit, change.clone()))
            .collect()
    }

    /// The step that makes `change`, at the place and time of `edit`.
    pub fn step(&self, edit: &Step, change: FileChange) -> Result<Step> {
        let target = self.roots.word_from(&change.at, &edit.evidence.cwd);
        let name = change
            .at
            .to_string()
            .trim_start_matches(['~', '/'])
            .replace('/', "-");
        let asset = |assets: &mut Assets, ending: &str, content: Vec<u8>| {
            let path = format!("assets/{}-{name}.{ending}", edit.index());
            let word = format!("\"$skill_dir/{}\"", double_quoted(&path));
            assets.insert(path, content);
            word
        };
        let feed = |assets: &mut Assets, command: String, ending: &str, content: Vec<u8>| {
            match std::str::from_utf8(&content) {
                Ok(text)
                    if text.ends_with('\n')
                        && !text.contains(['\r', '\0'])
                        && text.len() <= LONGEST_INLINE =>
                {
                    with_heredoc(&command, text, "EDIT")
                }
                _ => format!("{command} < {}", asset(assets, ending, content)),
            }
        };
        let mut lines = Vec::new();
        let mut assets = Assets::new();
        let mut fallback = None;
        match (&change.before, &change.after) {
            (_, None) => lines.push(format!("rm -r {target}")),
            (_, Some(Entry::Dir { .. })) => lines.push(format!("mkdir -p {target}")),
            (_, Some(Entry::Link { target: to })) => {
                lines.push(format!("ln -sfn {} {target}", quote(&to.to_string_lossy())))
            }
            (Some(Entry::File { hash: old, .. }), Some(Entry::File { hash: new, .. }))
                if old != new =>
            {
                let mut whole = Assets::new();
                let files = [
                    asset(&mut whole, "old", self.store.read(old)?),
                    asset(&mut whole, "new", self.store.read(new)?),
                ];
                let replacing = format!("replace_file {target} {}", files.join(" "));
                match text_of(change.before.as_ref(), self.store)?
                    .zip(text_of(change.after.as_ref(), self.store)?)
                    .map(|(old, new)| hunks(&old, &new))
                {
                    Some(hunks) if !hunks.is_empty() => {
                        lines.push(feed(
                            &mut assets,
                            format!("apply_edit {target}"),
                            "edit",
                            hunks.into_bytes(),
                        ));
                        fallback = Some((replacing, whole));
                    }
                    _ => (lines, assets) = (vec![replacing], whole),
                }
            }
            (Some(Entry::File { .. }), _) => {}
            (_, Some(Entry::File { hash, .. })) => lines.push(feed(
                &mut assets,
                format!("cat > {target}"),
                "new",
                self.store.read(hash)?,
            )),
        }
        let usual = match change.before {
            Some(Entry::File { mode, .. }) => mode,
            _ => 0o666 & !self.recording.umask,
        };
        let chmod = match change.after {
            Some(Entry::File { mode, .. }) if mode != usual => {
                Some(format!("chmod {mode:o} {target}"))
            }
            _ => None,
        };
        let line = |lines: Vec<String>| {
            super::portable::impersonal(
                Line::new(
                    lines
                        .into_iter()
                        .chain(chmod.clone())
                        .collect::<Vec<_>>()
                        .join("\n"),
                ),
                self.recording,
            )
        };
        let made = edit.with_evidence(|evidence| {
            evidence.exit = Some(0);
            evidence.failed = false;
            evidence.output = String::new();
            evidence.named = [change.at.clone()].into();
            evidence.targets = [change.at.clone()].into();
            evidence.overwrites = change
                .creates()
                .then(|| change.at.clone())
                .into_iter()
                .collect();
            evidence.changes = vec![change];
        });
        let fallback = fallback.map(|(replacing, assets)| (line(vec![replacing]), assets));
        Ok(Step {
            command: line(lines),
            role: Role::Editor,
            functions: Vec::new(),
            assets,
            fallback,
            ..made
        })
    }
}

/// The change from `old` to `new` in the form that the script's `apply_edit` reads, and explains.
fn hunks(old: &str, new: &str) -> String {
    let (old, new) = (common::text::normalise(old), common::text::normalise(new));
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let mut text = String::new();
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_slices(&old, &new);
    for change in diff
        .ops()
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal)
    {
        let (removed, added) = (change.old_range(), change.new_range());
        let marked = |mark: char, lines: &[&str]| {
            lines
                .iter()
                .map(|line| format!("{mark}{line}\n"))
                .collect::<String>()
        };
        let first = removed.start.saturating_sub(CONTEXT_LINES);
        let last = old.len().min(removed.end + CONTEXT_LINES);
        text.extend([
            if removed.start < CONTEXT_LINES {
                "@@\n<\n"
            } else {
                "@@\n"
            },
            &marked(' ', &old[first..removed.start]),
            &marked('-', &old[removed.clone()]),
            &marked('+', &new[added]),
            &marked(' ', &old[removed.end..last]),
            if last - removed.end < CONTEXT_LINES {
                ">\n"
            } else {
                ""
            },
        ]);
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::program::Program;
    use crate::script::as_typed;

    /// The status, and what becomes of `file` under the edit from `old` to `new`.
    fn applied(old: &str, new: &str, file: &str) -> (i32, String) {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("skill/scripts/run.sh");
        let work = folder.path().join("work");
        [script.parent().unwrap(), &work]
            .iter()
            .for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let entry = |text: &str| {
            Some(
                Store::temporary()
                    .unwrap()
                    .file(text.as_bytes(), 0o644)
                    .unwrap(),
            )
        };
        let step = Step {
            command: Line::new(with_heredoc("apply_edit f", &hunks(old, new), "EDIT")),
            role: Role::Editor,
            ..Step::default()
        };
        let step = step.with_evidence(|evidence| {
            evidence.changes = vec![FileChange {
                at: Location::Workspace("f".into()),
                before: entry(old),
                after: entry(new),
            }]
        });
        let program = Program {
            steps: vec![step],
            ..Program::default()
        };
        let text = as_typed(&program).render().unwrap();
        for (path, part) in prompts::runtime::files(&text, Default::default()) {
            std::fs::write(script.parent().unwrap().join("..").join(path), part).unwrap();
        }
        std::fs::write(&script, text).unwrap();
        std::fs::write(work.join("f"), file).unwrap();
        let done = std::process::Command::new("bash")
            .arg(&script)
            .current_dir(&work)
            .env("TMPDIR", folder.path())
            .env("SKILLREC_NOTES", folder.path())
            .output()
            .unwrap();
        (
            done.status.code().unwrap(),
            std::fs::read_to_string(work.join("f")).unwrap(),
        )
    }

    #[test]
    fn an_edit_fits_after_its_neighbours_have_changed() {
        assert_eq!(
            applied("a=1\nb=2\n", "a=1\nb=3\n", "x\nb=2\ny\n"),
            (0, "x\nb=3\ny\n".into())
        );
        let old = "# Routes\nroute(users)\nend\n";
        let new = "# Routes\nroute(users)\nroute(bills)\nend\n";
        assert_eq!(
            applied(old, new, "# All\nroute(a)\nroute(b)\nend\n"),
            (0, "# All\nroute(a)\nroute(b)\nroute(bills)\nend\n".into())
        );
    }

    #[test]
    fn a_file_keeps_its_line_ends_and_its_byte_order_mark() {
        assert_eq!(
            applied("a\nb\n", "z\nb\nc\n", "\u{feff}a\r\nb"),
            (0, "\u{feff}z\r\nb\r\nc".into())
        );
    }

    #[test]
    fn an_edit_that_is_made_fails_and_one_with_no_sure_place_is_handed_over() {
        assert_eq!(applied("a=1\n", "a=2\n", "a=2\n"), (1, "a=2\n".into()));
        assert_eq!(applied("a=1\n", "a=2\n", "b=1\n"), (4, "b=1\n".into()));
        let twice = "[p]\nx\non\nx\n[q]\nx\non\nx\n[r]\n";
        assert_eq!(
            applied(
                "a: 1\nb: 1\nc: 1\non\nd: 1\ne: 1\nf: 1\n",
                "a: 1\nb: 1\nc: 1\noff\nd: 1\ne: 1\nf: 1\n",
                twice
            ),
            (4, twice.into())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_edit_repeats_itself_on_its_own_file(lines in prop::collection::vec((r"[-+ <>@$\\&1é]{0,3}", 0..4), 1..10)) {
            let side = |skipped: i32| lines.iter().enumerate().filter(|(_, line)| line.1 != skipped).map(|(at, line)| format!("{}{at}\n", line.0)).collect::<String>();
            let (old, new) = (side(0), side(1));
            prop_assume!(old != new);
            prop_assert_eq!(applied(&old, &new, &old), (0, new));
        }
    }
}
