//! Codex's own patch format, whose hunks have context but no line numbers.

use common::shell::quote;

use super::edits::{self, Hunk};

pub(super) const BEGIN: &str = "*** Begin Patch";

/// One command for each file that the patch touches. `path` gives a file's name as a command would
/// write it.
pub(super) fn commands(patch: &str, path: impl Fn(&str) -> String) -> Vec<String> {
    let mut lines = patch
        .split_once(BEGIN)
        .map_or("", |(_, rest)| rest)
        .lines()
        .peekable();
    let mut commands = Vec::new();
    while let Some(line) = lines
        .next()
        .filter(|line| !line.starts_with("*** End Patch"))
    {
        let Some((verb, file)) = line
            .strip_prefix("*** ")
            .and_then(|line| line.split_once(" File: "))
        else {
            continue;
        };
        let file = path(file.trim());
        let moved = lines
            .next_if(|line| line.starts_with("*** Move to: "))
            .map(|line| path(line["*** Move to: ".len()..].trim()));
        let body = std::iter::from_fn(|| {
            lines.next_if(|line| !line.starts_with("*** ") || line.starts_with("*** End of File"))
        });
        match verb {
            "Add" => commands.push(edits::write(
                &file,
                &body
                    .filter_map(|line| line.strip_prefix('+'))
                    .flat_map(|line| [line, "\n"])
                    .collect::<String>(),
            )),
            "Delete" => commands.push(format!("rm {}", quote(&file))),
            _ => commands.extend(edits::replace_lines(&file, &hunks(body))),
        }
        commands.extend(moved.map(|to| {
            format!(
                "{}mv {} {}",
                edits::make_folder(&to),
                quote(&file),
                quote(&to)
            )
        }));
    }
    commands
}

fn hunks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Hunk> {
    let (mut hunks, mut hunk) = (Vec::new(), Hunk::default());
    for line in lines {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        match sign {
            "@" => hunks.push(std::mem::replace(
                &mut hunk,
                Hunk {
                    after: line.trim_start_matches('@').trim().to_owned(),
                    ..Hunk::default()
                },
            )),
            "*" => hunk.is_at_end = true,
            _ => {
                hunk.old
                    .extend([text, "\n"].into_iter().filter(|_| sign != "+"));
                hunk.new
                    .extend([text, "\n"].into_iter().filter(|_| sign != "-"));
            }
        }
    }
    hunks.push(hunk);
    hunks.retain(|hunk| !(hunk.after.is_empty() && hunk.old.is_empty() && hunk.new.is_empty()));
    hunks
}
