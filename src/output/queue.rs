//! The queue as a table, with which `draft --all` ends too.

use library::review::concerns;
use library::review::queue::{Entry, OFTEN};
use unicode_width::UnicodeWidthStr;

use crate::ui;

const HEADER: [&str; 5] = ["name", "steps kept", "verdict", "project", "needs a look"];
/// The steps, the verdict and the gaps.
const MIDDLE_COLUMNS: usize = 28;
const MOST_PROJECT_COLUMNS: usize = 20;
const LEAST_LOOK_COLUMNS: usize = 30;
const PIPED_COLUMNS: usize = 140;

/// Plain text, one cell for each of [`HEADER`].
pub(crate) type Row = [String; 5];

/// A near-duplicate hangs under the draft before it.
pub(crate) fn rows<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Row> {
    let mut previous = None;
    let row = |entry: &'a Entry| {
        let follows = previous.replace(&entry.group.first) == Some(&entry.group.first);
        let name = format!("{}{}", if follows { "└ " } else { "" }, entry.name);
        let project = entry.project.as_ref().and_then(|path| path.file_name());
        let project = project.unwrap_or_default().to_string_lossy();
        let project = ui::line(&project, MOST_PROJECT_COLUMNS);
        [
            name,
            entry.kept(),
            entry.standing(),
            project,
            look(entry, follows),
        ]
    };
    entries.into_iter().map(row).collect()
}

fn look(entry: &Entry, follows: bool) -> String {
    if let Some(reason) = &entry.rejected {
        return format!("rejected: {reason}");
    } else if entry.promoted {
        return "promoted".to_owned();
    }
    let concerns = concerns::of(entry);
    let group = match &entry.group {
        group if !follows && group.seen >= OFTEN => Some(format!("seen {} times", group.seen)),
        group => (group.first != entry.name).then(|| format!("like {}", group.first)),
    };
    let first = concerns.first().map(|first| match concerns.len() {
        1 => first.text.clone(),
        count => format!("(1 of {count}) {}", first.text),
    });
    group
        .into_iter()
        .chain(first)
        .collect::<Vec<_>>()
        .join("; ")
}

/// Offers to make one skill of each group.
pub(crate) fn offer_merges<'a>(entries: impl IntoIterator<Item = &'a Entry>) {
    for command in entries.into_iter().filter_map(Entry::merge_command) {
        ui::hint(format!(
            "`{command}` makes one skill of those near-duplicates"
        ));
    }
}

pub(crate) fn lay_out(rows: Vec<Row>) -> String {
    let size = rustix::termios::tcgetwinsize(std::io::stdout())
        .ok()
        .filter(|size| size.ws_col > 0);
    let columns = size.map_or(PIPED_COLUMNS, |size| size.ws_col.into());
    let width = |column: usize| {
        let cells = rows.iter().map(|row| row[column].width());
        cells.fold(HEADER[column].len(), usize::max)
    };
    let room = columns
        .saturating_sub(width(0) + width(3) + MIDDLE_COLUMNS)
        .max(LEAST_LOOK_COLUMNS);
    let painted = |[name, kept, standing, project, look]: Row| {
        let style = match standing.as_str() {
            "pass" => ui::GOOD,
            "fail" | "broken" | "error" => ui::BAD,
            _ => ui::WARN,
        };
        [
            ui::line(&name, usize::MAX),
            kept,
            ui::paint(style, standing),
            project,
            ui::line(&look, room),
        ]
    };
    ui::table(&HEADER, rows.into_iter().map(painted))
}
