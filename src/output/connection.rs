//! What `connect` and `disconnect` change.

use recorder::agents::install::FileChange;

use crate::ui::{self, out};

/// Shows only the changed lines of a file, since the others may hold the user's keys.
pub(crate) fn show(changes: &[FileChange]) {
    for FileChange {
        path,
        before,
        after,
    } in changes
    {
        let verb = match (before, after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "change",
        };
        out!("{verb} {}", ui::paint(ui::BOLD, ui::path(path)));
        let (before, Some(after)) = (before.as_deref().unwrap_or_default(), after) else {
            continue;
        };
        let added = after
            .lines()
            .filter(|line| line.contains("skillrec") && !before.contains(line));
        added
            .filter(|_| after != recorder::agents::install::SKILL)
            .for_each(|line| out!("  + {}", ui::text(line.trim())));
    }
}
