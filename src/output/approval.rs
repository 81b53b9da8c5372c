//! What a person sees before they approve a skill: its size, its script, its effects, and their
//! data in it.

use std::cmp::Reverse;
use std::path::Path;

use indicatif::DecimalBytes;
use library::gate::Checked;
use skill::contents::Carried;
use skill::manifest::{Manifest, StepKind};

use super::promotion::differences;
use crate::ui;

/// A larger skill weighs on the repository that it is committed to.
const LARGE: usize = 1_000_000;
const MOST_LISTED: usize = 5;
const MOST_SCRIPT_LINES: usize = 12;
const COLUMNS: usize = 116;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    OneScreen,
    All,
}

impl Detail {
    /// The first `most` of `lines`, and how to see the rest.
    fn shorten(self, lines: impl IntoIterator<Item = String>, most: usize) -> Vec<String> {
        let mut lines = Vec::from_iter(lines);
        if self == Self::OneScreen && lines.len() > most + 1 {
            let rest = lines.split_off(most).len();
            lines.push(format!("  … and {rest} more, which --all shows"));
        }
        lines
    }

    fn list(
        self,
        title: &str,
        items: impl IntoIterator<Item = impl AsRef<str>>,
        most: usize,
    ) -> Option<String> {
        let columns = if self == Self::All {
            usize::MAX
        } else {
            COLUMNS
        };
        let lines = items
            .into_iter()
            .map(|item| format!("  {}", ui::line(item.as_ref(), columns)));
        let lines = self.shorten(lines, most);
        (!lines.is_empty()).then(|| format!("{title}\n{}", lines.join("\n")))
    }
}

/// What would be installed.
pub(crate) fn plan(checked: &Checked, detail: Detail) -> String {
    let name = ui::paint(ui::BOLD, format!("{} {}", checked.name, checked.version));
    let (place, files) = (ui::path(&checked.path), &checked.files.0);
    let bytes: usize = files.values().map(|file| file.content.len()).sum();
    let size = format!(
        "{}, {}",
        ui::count(files.len(), "file"),
        DecimalBytes(bytes as u64)
    );
    let manifest = Manifest::of(&checked.files)
        .ok()
        .flatten()
        .unwrap_or_default();
    let mut parts = Vec::from_iter((bytes > LARGE).then(|| room(checked, bytes)));
    match &checked.replaces {
        None => {
            parts.push(format!("{name} goes to {place} ({size})."));
            parts.extend((detail == Detail::All).then(|| file_table(checked)));
            parts.extend(scripts(checked, &manifest, detail));
        }
        Some(old) => parts.push(format!(
            "{name} replaces {old} in {place} ({size}):\n{}",
            changes(checked, detail)
        )),
    }
    let behaviour = checked
        .behaviour
        .iter()
        .map(|it| format!("{} {}", it.aspect, it.text));
    let deletes = manifest.steps.iter().flat_map(|step| &step.deletes);
    let outside = manifest
        .steps
        .iter()
        .filter(|step| step.kind == StepKind::Outside);
    let lists = [
        detail.list("What it does differently:", behaviour, MOST_LISTED),
        detail.list(
            "These cases of the version before are left out:",
            &checked.retired,
            MOST_LISTED,
        ),
        detail.list("It deletes:", deletes, MOST_LISTED),
        detail.list(
            "It sends, or changes outside:",
            outside.map(|step| &step.command),
            MOST_LISTED,
        ),
        carried(&checked.carried, detail),
        detail.list(
            "Its cases carry these files from your home folder:",
            &checked.home,
            MOST_LISTED,
        ),
        detail.list(
            "Its cases carry these calls to services, with the replies:",
            &checked.cassettes,
            MOST_LISTED,
        ),
        warnings(checked, detail),
    ];
    parts.extend(lists.into_iter().flatten());
    parts.join("\n\n")
}

/// What takes the room in a large skill, and why it is there.
fn room(checked: &Checked, bytes: usize) -> String {
    let (history, files): (Vec<_>, Vec<_>) =
        checked.carried.iter().partition(|file| file.in_history);
    let why = |place: &str| match place.split(['/', ' ']).next() {
        Some("tests") if place.contains(".tar.gz > ") => {
            "a case's result depends on it; `samples` in plan.toml swaps it"
        }
        Some("tests") => "a case expects it, or is given it",
        _ => "the skill ships it for its own use",
    };
    let mut rows: Vec<_> = files
        .iter()
        .map(|file| (file.bytes, &*file.place, why(&file.place)))
        .collect();
    let in_history = history.iter().map(|file| file.bytes).sum();
    rows.extend((in_history > 0).then_some((
        in_history,
        "git history",
        "the cases begin from a real repository",
    )));
    rows.sort_by_key(|(bytes, ..)| Reverse(*bytes));
    let row = |(bytes, place, why): &(u64, &str, &str)| {
        [
            format!("  {}", ui::line(place, 60)),
            DecimalBytes(*bytes).to_string(),
            (*why).to_owned(),
        ]
    };
    let title = format!("This skill takes {}.", DecimalBytes(bytes as u64));
    format!(
        "{} The largest parts, unpacked:\n{}",
        ui::paint(ui::WARN.bold(), title),
        ui::table(&[], rows.iter().take(3).map(row))
    )
}

fn file_table(checked: &Checked) -> String {
    let row = |(path, file): (&std::path::PathBuf, &skill::File)| {
        [
            format!("  {}", ui::text(&path.to_string_lossy())),
            DecimalBytes(file.content.len() as u64).to_string(),
        ]
    };
    ui::table(&[], checked.files.0.iter().map(row))
}

/// On one screen, the steps that the manifest lists stand for `run.sh`.
fn scripts(checked: &Checked, manifest: &Manifest, detail: Detail) -> Vec<String> {
    let own = checked
        .files
        .0
        .iter()
        .filter(|(path, _)| path.starts_with("scripts") && !has_runtime(checked, path));
    let script = |(path, file): (&std::path::PathBuf, &skill::File)| {
        let text = String::from_utf8_lossy(&file.content);
        let title = format!(
            "{} ({})",
            ui::text(&path.to_string_lossy()),
            ui::count(text.lines().count(), "line")
        );
        if detail == Detail::OneScreen
            && path == Path::new("scripts/run.sh")
            && !manifest.steps.is_empty()
        {
            let steps = manifest.steps.iter().map(|step| &step.command);
            return detail.list(&format!("{title} runs:"), steps, MOST_SCRIPT_LINES);
        }
        let lines = text
            .lines()
            .filter(|line| detail == Detail::All || !line.trim().is_empty());
        let lines = detail.shorten(
            lines.map(|line| format!("  {}", ui::text(line))),
            MOST_SCRIPT_LINES,
        );
        Some(format!("{title}:\n{}", lines.join("\n")))
    };
    detail.shorten(own.filter_map(script), 2)
}

/// No line of what an agent reads or runs is approved unseen. Changed tests, and skillrec's own
/// runtime, are only named.
fn changes(checked: &Checked, detail: Detail) -> String {
    let is_only_named = |file: &skill::Difference| {
        detail == Detail::OneScreen
            && (file.path.starts_with("tests/") || has_runtime(checked, Path::new(&file.path)))
    };
    let (named, others): (Vec<_>, Vec<_>) =
        checked.differences.iter().cloned().partition(is_only_named);
    let named = named
        .iter()
        .map(|file| format!("  {} {}", file.how.word(), ui::paint(ui::BOLD, &file.path)));
    let mut lines = detail.shorten(named, MOST_LISTED);
    if !others.is_empty() || lines.is_empty() {
        lines.insert(0, differences(&others));
    }
    lines.join("\n")
}

/// The files that deserve a look come first, and then the largest.
fn carried(files: &[Carried], detail: Detail) -> Option<String> {
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|file| (file.flags.is_empty(), Reverse(file.bytes)));
    let row = |file: &&Carried| {
        let flags = Some(file.flags.join("; ")).filter(|flags| !flags.is_empty());
        [
            format!("  {}", ui::line(&file.place, usize::MAX)),
            DecimalBytes(file.bytes).to_string(),
            flags
                .map(|flags| ui::paint(ui::WARN, flags))
                .unwrap_or_default(),
        ]
    };
    let look = match files.iter().filter(|file| !file.flags.is_empty()).count() {
        0 => String::new(),
        flagged => format!("; look at the first {flagged}"),
    };
    let table = ui::table(&[], files.iter().map(row));
    let lines = detail.shorten(table.lines().map(String::from), 2 * MOST_LISTED);
    let count = ui::count(files.len(), "file");
    (!files.is_empty()).then(|| {
        format!(
            "Whoever gets the skill gets this data of yours ({count}{look}):\n{}",
            lines.join("\n")
        )
    })
}

pub(super) fn warnings(checked: &Checked, detail: Detail) -> Option<String> {
    let line = |warning: &String| {
        format!(
            "{} {}",
            ui::paint(ui::WARN.bold(), "warning:"),
            ui::text(warning)
        )
    };
    let lines = detail.shorten(checked.warnings.iter().map(line), MOST_LISTED);
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// Whether the skill has, at `path`, a part of this release's runtime with no change to it.
fn has_runtime(checked: &Checked, path: &Path) -> bool {
    let own = checked.files.0.get(path);
    own.is_some_and(|file| prompts::runtime::is_unchanged(&path.to_string_lossy(), &file.content))
}
