//! What the person did in an editor or at a program's question, as commands that need no prompt.

use std::sync::LazyLock;

use recorder::{Recording, Step};
use regex::Regex;
use similar::{ChangeTag, TextDiff};
use snapshot::{Change, Entry, RelPath, Store, Tree};

use crate::Result;
use crate::action::{Action, Doer, Line, in_git};
use crate::programs::Role;
use crate::shell::{double_quoted, quote, splice, variable};

/// A larger file is carried whole, not as a patch.
const LARGEST_TEXT: u64 = 4 << 20;
const CONTEXT_LINES: usize = 3;

static HAS_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-[a-z]*[mFC]|--(message|file|no-edit|reuse-message|fixup))").expect("the pattern is valid")
});

/// The content of a text file that is not too large to read.
pub(crate) fn text_of(entry: Option<&Entry>, store: &Store) -> Result<Option<String>> {
    let Some(Entry::File { hash, size: ..=LARGEST_TEXT, .. }) = entry else { return Ok(None) };
    Ok(String::from_utf8(store.read(hash)?).ok().filter(|text| !text.contains('\0')))
}

/// The action's line, with the answers that the person gave built in.
pub(super) fn without_prompts(
    action: &Action,
    step: &Step,
    recording: &Recording,
    tree: &Tree,
    store: &Store,
) -> Result<Line> {
    let line = &action.line;
    let mut edits = Vec::new();
    for known in line.known().filter(|known| known.call.program() == "git") {
        let (arguments, Some(last)) = (known.call.arguments(), known.call.words.last()) else { continue };
        let Some(verb) = arguments.first() else { continue };
        if verb.text == "commit" && action.succeeded() && !arguments.iter().any(|word| HAS_MESSAGE.is_match(&word.text))
        {
            let folders = action.cwd.ancestors().filter_map(|folder| folder.strip_prefix(&recording.workspace).ok());
            let mut files =
                folders.filter_map(|folder| tree.get(&RelPath::new(folder.join(".git/COMMIT_EDITMSG")).ok()?));
            if let Some(text) = text_of(files.next(), store)? {
                let above_diff = text.lines().take_while(|line| !line.contains("-- >8 --"));
                let message = above_diff.filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
                edits.push((verb.range.end..verb.range.end, format!(" --message {}", quote(message.trim()))));
            }
        }
        // Without a terminal, it would summarise its empty input.
        if verb.text == "shortlog"
            && !line.text.contains('|')
            && !arguments
                .iter()
                .any(|word| word.text.contains("HEAD") || word.text.contains("..") || word.text == "--all")
        {
            edits.push((last.range.end..last.range.end, " HEAD".to_owned()));
        }
    }
    let text = splice(&line.text, edits);
    if step.answers.is_empty() || step.mode != recorder::Mode::Plain {
        return Ok(Line::new(text));
    }
    let grouped = if line.parsed.only_call().is_some() { text } else { format!("{{ {text}\n}}") };
    Ok(Line::new(with_heredoc(&grouped, &(step.answers.join("\n") + "\n"), "ANSWERS")))
}

fn with_heredoc(command: &str, body: &str, label: &str) -> String {
    let mut label = label.to_owned();
    while body.lines().any(|line| line == label) {
        label.push('_');
    }
    format!("{command} <<'{label}'\n{body}{label}")
}

/// Turns changed files into commands.
pub(crate) struct Editing<'a> {
    pub(crate) recording: &'a Recording,
    pub(crate) store: &'a Store,
    /// Values that may become variables. An edit that holds one is written in the script, where they can be put in.
    pub(crate) variables: Vec<String>,
}

impl Editing<'_> {
    /// One action for each path that `edit` changed.
    pub(super) fn actions(&self, mut edit: Action) -> Result<Vec<Action>> {
        let by_person = |mut edit: Action, why: &str| {
            (edit.doer, edit.evidence) = (Doer::Person, Some(why.to_owned()));
            if edit.line.text.is_empty() {
                edit.line = Line::new(":");
            }
            Ok(vec![edit])
        };
        if edit.changes.iter().any(|change| {
            in_git(&change.path) && change.path.as_path().iter().any(|name| name == "refs" || name == "HEAD")
        }) {
            return by_person(edit, "the repository was changed from another program, which cannot be replayed");
        }
        if edit.is_stood_in() {
            return by_person(edit, "a file outside the workspace was edited, which cannot be replayed");
        }
        edit.changes.retain(|change| !in_git(&change.path));
        if self.recording.start.is_none()
            && edit.line.main().is_some_and(|known| known.call.operands().next().is_some())
        {
            return by_person(edit, "the imported file does not hold what was saved in the editor");
        }
        if edit.changes.is_empty() {
            return Ok(vec![Action { role: Role::Look, ..edit }]);
        }
        let changes = std::mem::take(&mut edit.changes);
        let is_gone = |path: RelPath| {
            changes.binary_search_by(|other| other.path.cmp(&path)).is_ok_and(|at| changes[at].after.is_none())
        };
        let own = changes.iter().filter(|change| !change.path.parent().is_some_and(is_gone));
        own.map(|change| self.action(&edit, change.clone())).collect()
    }

    /// The action that makes `change`, at the place and time of `edit`.
    pub(crate) fn action(&self, edit: &Action, change: Change) -> Result<Action> {
        let absolute = self.recording.workspace.join(change.path.as_path());
        let name = change.path.as_path().to_string_lossy();
        let target = match edit.cwd == self.recording.workspace {
            true => quote(&if name.starts_with(['-', '~']) { format!("./{name}") } else { name.to_string() }),
            false => format!("{}/{}", variable(super::WORK_DIR), quote(&name)),
        };
        let mut action =
            Action { role: Role::Editor, exit: Some(0), native: None, named: [absolute].into(), ..edit.clone() };
        action.assets.clear();
        action.output.clear();
        let mut feed = |command: String, content: Vec<u8>, changed: &str, ending: &str| {
            let text =
                std::str::from_utf8(&content).ok().filter(|text| text.ends_with('\n') && !text.contains(['\r', '\0']));
            if let Some(text) = text.filter(|_| self.variables.iter().any(|value| changed.contains(value))) {
                return with_heredoc(&command, text, "EDIT");
            }
            let asset = format!("assets/{}-{}.{ending}", edit.first_step(), name.replace('/', "-"));
            let line = format!("{command} < \"$skill_dir/{}\"", double_quoted(&asset));
            action.assets.insert(asset, content);
            line
        };
        let (old, new) = (text_of(change.before.as_ref(), self.store)?, text_of(change.after.as_ref(), self.store)?);
        let mut lines = Vec::new();
        match (&change.before, &change.after) {
            (_, None) => lines.push(format!("rm -r {target}")),
            (_, Some(Entry::Dir { .. })) => lines.push(format!("mkdir -p {target}")),
            (_, Some(Entry::Link { target: to })) => {
                lines.push(format!("ln -sfn {} {target}", quote(&to.to_string_lossy())))
            }
            (Some(before), Some(after)) if before.hash() == after.hash() => {}
            (_, Some(Entry::File { hash, .. })) => lines.push(match (old.filter(|old| !old.is_empty()), new) {
                (Some(old), Some(new)) => {
                    let patch = Patch::between(&old, &new, &name);
                    feed(
                        format!("apply_patch {target} {}", patch.fuzz),
                        patch.text.into_bytes(),
                        &patch.changed,
                        "patch",
                    )
                }
                (_, new) => feed(format!("cat > {target}"), self.store.read(hash)?, &new.unwrap_or_default(), "new"),
            }),
        }
        if let Some(Entry::File { mode, .. }) = change.after {
            let usual = match change.before {
                Some(Entry::File { mode, .. }) => mode,
                _ => 0o666 & !self.recording.umask,
            };
            if mode != usual {
                lines.insert(usize::from(!lines.is_empty()), format!("chmod {mode:o} {target}"));
            }
        }
        let joint = if lines.first().is_some_and(|line| line.contains('\n')) { "\n" } else { " && " };
        action.line = Line::new(lines.join(joint));
        action.changes = vec![change];
        Ok(action)
    }
}

struct Patch {
    text: String,
    /// The lines that it removes and adds.
    changed: String,
    /// How many lines of context may differ, such that something still pins each hunk to its place.
    fuzz: usize,
}

impl Patch {
    fn between(old: &str, new: &str, name: &str) -> Self {
        let diff = TextDiff::from_lines(old, new);
        let mut unified = diff.unified_diff();
        unified.context_radius(CONTEXT_LINES);
        let (mut changed, mut fuzz) = (String::new(), CONTEXT_LINES);
        for hunk in unified.iter_hunks() {
            let lines: Vec<_> = hunk.iter_changes().collect();
            let removed: String =
                lines.iter().filter(|line| line.tag() == ChangeTag::Delete).map(|line| line.value()).collect();
            if removed.trim().is_empty() || old.matches(&removed).count() > 1 {
                let is_context = |line: &&similar::Change<&str>| line.tag() == ChangeTag::Equal;
                let context =
                    lines.iter().take_while(is_context).count().max(lines.iter().rev().take_while(is_context).count());
                fuzz = fuzz.min(context.saturating_sub(1));
            }
            changed.extend(lines.iter().filter(|line| line.tag() != ChangeTag::Equal).map(|line| line.value()));
        }
        let label = name.replace(char::is_control, "?");
        Self { text: unified.header(&format!("a/{label}"), &format!("b/{label}")).to_string(), changed, fuzz }
    }
}
