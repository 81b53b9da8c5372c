//! All that a call sends, as text: the program, a line for each argument and variable, then its input and its files.

use std::path::Path;

use recorder::cassette::Request;
use skill::secrets::with_dummies;

use crate::outcome::content::{self, indent};
use crate::outcome::text::{self, Part};

const ARGUMENT: &str = "argument ";
const FILE: &str = "file in argument ";

pub(super) fn describe(request: &Request<Vec<u8>>) -> String {
    // A recording holds a dummy for each secret, so one that a replay made must become one too.
    let line = |line: &str| {
        text::escape(&with_dummies(Path::new(""), line.as_bytes())).replace('\n', "{{@byte 0a}}")
    };
    let mut text = line(&request.program) + "\n";
    text.extend(
        request
            .args
            .iter()
            .map(|arg| format!("{ARGUMENT}{}\n", line(arg))),
    );
    text.extend(
        request
            .env
            .iter()
            .map(|(name, value)| format!("variable {name}={}\n", line(value))),
    );
    let mut files: Vec<_> = request.files.iter().collect();
    files.sort_by_key(|file| &file.place);
    let files = files.into_iter().map(|file| {
        let heading = format!(
            "{FILE}{} {}",
            file.place.argument.unwrap_or(0) + 1,
            line(&file.place.below)
        );
        (heading.trim_end().to_owned(), &file.content)
    });
    for (heading, content) in request
        .input
        .iter()
        .map(|input| ("input".into(), input))
        .chain(files)
    {
        text.extend([heading.as_str(), "\n"]);
        indent(
            &mut text,
            &content::describe(&with_dummies(Path::new(""), content)).1,
        );
    }
    text
}

/// `request` with what `reword` makes of its data. The program's name, the headings and the masks stay.
pub(super) fn reworded(request: &str, reword: impl Fn(&str) -> String) -> String {
    let reword_part = |part: Part| match part {
        Part::Plain(plain) => text::escape_name(reword(plain)),
        Part::Marker(name) => text::marker(name),
    };
    let line = |line: &str| {
        let heading = [FILE, ARGUMENT, "variable ", " "]
            .into_iter()
            .find(|heading| line.starts_with(heading));
        let (heading, data) = line.split_at(heading.map_or(line.len(), str::len));
        heading.to_owned() + &text::parts(data).map(reword_part).collect::<String>() + "\n"
    };
    request.lines().map(line).collect()
}

pub(super) fn arguments(request: &str) -> impl Iterator<Item = &str> {
    request.lines().skip(1).map_while(|line| {
        line.strip_prefix(ARGUMENT)
            .or((line == ARGUMENT.trim_end()).then_some(""))
    })
}

pub(super) fn title(request: &str) -> String {
    const LONGEST: usize = 100;
    let program = request
        .lines()
        .next()
        .filter(|program| *program != recorder::cassette::HTTP);
    let whole = program
        .into_iter()
        .chain(arguments(request))
        .collect::<Vec<_>>()
        .join(" ");
    let shown = &whole[..whole.floor_char_boundary(LONGEST)];
    format!(
        "{shown}{}",
        if shown.len() < whole.len() { "…" } else { "" }
    )
}

/// The fixed pieces of an argument's pattern. Between each two, any text may stand.
pub(super) fn fixed_pieces(pattern: &str) -> Vec<Vec<u8>> {
    let (mut pieces, mut current) = (Vec::new(), Vec::new());
    for part in text::parts(pattern) {
        match part {
            Part::Plain(plain) => current.extend(plain.as_bytes()),
            Part::Marker(name) => match text::escaped(name) {
                Some(bytes) => current.extend(bytes),
                None => pieces.push(std::mem::take(&mut current)),
            },
        }
    }
    pieces.push(current);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewording_spares_the_program_the_headings_and_the_masks() {
        let request = "input\nargument input-{{@clock input}}\ninput\n  | an input\n";
        let new = reworded(request, |text| {
            text.replace("input", "a\nb").replace("argument", "x")
        });
        assert_eq!(
            new,
            "input\nargument a{{@byte 0a}}b-{{@clock input}}\ninput\n  | an a{{@byte 0a}}b\n"
        );
    }
}
