//! A command as it was typed, with a hole wherever a value stands.

use std::ops::Range;

use super::{Encoding, Value};
use crate::shell::{Edge, Insert, Line, Site, Splice, filled, site_at, sites, splice};

#[derive(Debug, Clone, Default)]
pub(crate) struct Command {
    /// With the recorded values in it.
    pub(crate) line: Line,
    pub(crate) holes: Vec<Hole>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Hole {
    pub(crate) range: Range<usize>,
    /// The value's name.
    pub(crate) value: String,
    pub(crate) encoding: Encoding,
}

impl From<Line> for Command {
    fn from(line: Line) -> Self {
        Self {
            line,
            holes: Vec::new(),
        }
    }
}

impl AsRef<Line> for Command {
    fn as_ref(&self) -> &Line {
        &self.line
    }
}

impl Command {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Line::new(text).into()
    }

    /// Whether no hole overlaps `range`.
    pub(crate) fn is_free(&self, range: &Range<usize>) -> bool {
        self.holes
            .iter()
            .all(|hole| hole.range.end <= range.start || range.end <= hole.range.start)
    }

    pub(crate) fn add(&mut self, hole: Hole) {
        if self.is_free(&hole.range) {
            self.holes.push(hole);
        }
    }

    /// Makes a hole for the value called `name` wherever `text` stands free, and says how each is
    /// written.
    pub(crate) fn add_all(&mut self, name: &str, text: &str, edge: Edge) -> Vec<Encoding> {
        let hole = |site: Site| Hole {
            encoding: Encoding::at(&self.line, &site),
            range: site.range,
            value: name.into(),
        };
        let holes: Vec<Hole> = sites(&self.line, text, edge)
            .into_iter()
            .filter(|site| self.is_free(&site.range))
            .map(hole)
            .collect();
        let encodings = holes.iter().map(|hole| hole.encoding).collect();
        holes.into_iter().for_each(|hole| self.add(hole));
        encodings
    }

    /// `text` with a hole wherever it has one of `values`. Where two overlap, the longer wins.
    pub(crate) fn with_holes<'a>(
        text: impl Into<String>,
        values: impl Iterator<Item = &'a Value>,
    ) -> Self {
        let (mut command, mut values) = (Self::new(text), Vec::from_iter(values));
        values.sort_by_key(|value| std::cmp::Reverse(value.recorded.len()));
        for value in values {
            command.add_all(&value.name, &value.recorded, value.edge());
        }
        command
    }

    /// Replaces ranges of the text. The holes move along, and one that is replaced goes.
    pub(crate) fn splice(&mut self, splices: Vec<Splice>) {
        self.holes.retain_mut(|hole| {
            let before = splices
                .iter()
                .filter(|(range, _)| range.end <= hole.range.start);
            let (removed, added) = before.fold((0, 0), |(r, a), (range, text)| {
                (r + range.len(), a + text.len())
            });
            let is_hit = splices
                .iter()
                .any(|(range, _)| range.start < hole.range.end && hole.range.start < range.end);
            hole.range = hole.range.start + added - removed..hole.range.end + added - removed;
            !is_hit
        });
        self.line = self.line.spliced(splices);
    }

    /// The part of the command in `range`, as a command of its own.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        let mut part = self.clone();
        part.splice(vec![
            (0..range.start, String::new()),
            (range.end..self.line.text.len(), String::new()),
        ]);
        part
    }

    /// The splices that fill each hole with what `insert` gives for it.
    pub(crate) fn fillings(&self, insert: impl Fn(&Hole) -> Option<Insert>) -> Vec<Splice> {
        let filling = |hole: &Hole| Some((site_at(&self.line, &hole.range)?, insert(hole)?));
        filled(&self.line, self.holes.iter().filter_map(filling).collect())
    }

    /// As a page shows it, with the name of each value in capitals.
    pub(crate) fn with_placeholders(&self, program: &super::Program) -> String {
        let placeholder = |hole: &Hole| {
            Some((
                hole.range.clone(),
                program.value(&hole.value)?.placeholder(),
            ))
        };
        splice(
            &self.line.text,
            self.holes.iter().filter_map(placeholder).collect(),
        )
    }

    /// As the script has it.
    pub(crate) fn with_variables(&self) -> String {
        splice(
            &self.line.text,
            self.fillings(|hole| Some(hole.encoding.of_variable(&hole.value))),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_move_with_the_text_around_them() {
        let mut command = Command::new("mkdir out && sort a > out/b");
        command.add(Hole {
            range: 18..19,
            value: "input".into(),
            encoding: Encoding::Plain,
        });
        command.splice(vec![(5..5, " -p".into())]);
        assert_eq!(
            command.with_variables(),
            "mkdir -p out && sort \"$input\" > out/b"
        );
        assert_eq!(command.part(21..22).with_variables(), "\"$input\"");
    }
}
