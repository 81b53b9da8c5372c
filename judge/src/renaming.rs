//! Swapping values for others in any text, in all their long forms and in one pass.

use aho_corasick::AhoCorasick;
use pruner::shell::{Edge, ends_in_address};
use snapshot::RelPath;

use crate::forms::{self, Form, Kind, is_whole};

/// A value of the recording, and what it is on another occasion.
#[derive(Debug, Clone)]
pub(crate) struct Move {
    pub(crate) kind: Kind,
    pub(crate) old: String,
    pub(crate) new: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Swap {
    pub(crate) old: String,
    pub(crate) new: String,
    kind: Kind,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Renaming {
    swaps: Vec<Swap>,
    finder: Option<AhoCorasick>,
}

impl Swap {
    /// A file that is called `prices` has nothing to do with the `prices` in a web address.
    pub(crate) fn is_plain_path(&self) -> bool {
        self.is_path() && self.old.chars().all(char::is_alphabetic)
    }

    pub(crate) fn is_path(&self) -> bool {
        self.kind == Kind::Path
    }
}

impl Move {
    /// Its long spellings, each with the new value's.
    pub(crate) fn swaps(&self) -> Vec<Swap> {
        let is_place = matches!(self.kind, Kind::Path | Kind::Address);
        let swap = |spelling: forms::Spelling| {
            // `sales` may be any word, while `sales-may` can hardly be anything but that file's stem.
            let is_plain = is_place && spelling.text.chars().all(char::is_alphabetic);
            let kind = match spelling.form {
                Form::Same => self.kind,
                _ if spelling.short => return None,
                Form::Stem if is_plain => return None,
                Form::FileName if is_plain && self.kind == Kind::Address => return None,
                _ if is_place => Kind::Path,
                _ => self.kind,
            };
            let new = spelling.form.of(&self.new)?;
            let old = spelling.text;
            Some(Swap { old, new, kind })
        };
        let spellings = forms::spellings(self.kind, &self.old).into_iter();
        spellings.filter_map(swap).collect()
    }
}

impl Renaming {
    /// Where two values have a spelling in common, the first decides.
    pub(crate) fn of<'a>(moves: impl IntoIterator<Item = &'a Move>) -> Self {
        let mut swaps: Vec<Swap> = Vec::new();
        for swap in moves.into_iter().flat_map(Move::swaps) {
            if swaps.iter().all(|known| known.old != swap.old) {
                swaps.push(swap);
            }
        }
        let finder = AhoCorasick::new(swaps.iter().map(|swap| &swap.old)).ok();
        Self { swaps, finder }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.swaps.is_empty()
    }

    /// `text` with `swapped` for each old spelling, and `between` for what lies between them.
    pub(crate) fn rewrite(
        &self,
        text: &str,
        swapped: impl Fn(&Swap) -> Option<String>,
        between: impl Fn(&str) -> String,
    ) -> String {
        let mut found: Vec<_> = (self.finder.iter())
            .flat_map(|finder| finder.find_overlapping_iter(text))
            .filter(|found| is_whole(text, found.start(), found.end()))
            .filter(|found| {
                let is_plain_path = self.swaps[found.pattern()].is_plain_path();
                !(is_plain_path && ends_in_address(&text[..found.start()]))
            })
            .collect();
        found.sort_by_key(|found| (found.start(), usize::MAX - found.len()));
        let (mut new, mut done) = (String::new(), 0);
        for found in found {
            let swap = Some(&self.swaps[found.pattern()]).filter(|_| found.start() >= done);
            if let Some(swapped) = swap.and_then(&swapped) {
                new += &between(&text[done..found.start()]);
                new += &swapped;
                done = found.end();
            }
        }
        new + &between(&text[done..])
    }

    /// For what the task writes.
    pub(crate) fn text(&self, text: &str) -> String {
        self.rewrite(text, |swap| Some(swap.new.clone()), str::to_owned)
    }

    /// For what a file held before, in which the name of a path is likely chance.
    pub(crate) fn content(&self, text: &str) -> String {
        let swapped = |swap: &Swap| (!swap.is_path()).then(|| swap.new.clone());
        self.rewrite(text, swapped, str::to_owned)
    }

    /// What is left of `text` once the old spellings are taken out.
    pub(crate) fn rest(&self, text: &str) -> String {
        self.rewrite(text, |_| Some(" ".to_owned()), str::to_owned)
    }

    pub(crate) fn path(&self, path: &RelPath) -> RelPath {
        let new = path.as_path().to_str().map(|path| self.text(path));
        let new = new.and_then(|new| RelPath::new(new).ok());
        new.unwrap_or_else(|| path.clone())
    }

    /// The same for the recorded commands, where each needs its own quoting.
    pub(crate) fn for_commands(&self) -> pruner::Swaps {
        let swap = |swap: &Swap| pruner::Swap {
            old: swap.old.clone(),
            new: swap.new.clone(),
            edge: match swap.kind {
                Kind::Path if swap.is_plain_path() => Edge::LocalWord,
                Kind::Version => Edge::Version,
                Kind::Number => Edge::Number,
                Kind::Period if swap.old.starts_with(char::is_numeric) => Edge::Digits,
                _ => Edge::Word,
            },
            is_path: swap.is_path(),
        };
        let changing = self.swaps.iter().filter(|swap| swap.old != swap.new);
        pruner::Swaps::new(changing.map(swap).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_file_name_is_not_swapped_in_an_address() {
        let (kind, old, new) = (Kind::Path, "prices".into(), "other".into());
        let renaming = Renaming::of(&[Move { kind, old, new }]);
        assert_eq!(
            renaming.text("http://h/prices > prices"),
            "http://h/prices > other"
        );
    }

    #[test]
    fn every_long_form_is_swapped_once() {
        let moves = [
            ("1.4.0", "1.5.0"),
            ("1.3.0", "1.4.0"),
            ("show-cart", "pay-bill"),
            ("in/sales.csv", "in/other.csv"),
        ];
        let moves = moves.map(|(old, new)| Move {
            kind: Kind::of(old),
            old: old.into(),
            new: new.into(),
        });
        let renaming = Renaming::of(&moves);
        let text = "v1.3.0...v1.4.0 1.4 11.4.0 1_4_0 4 ShowCart sales.csv sales";
        let swapped = "v1.4.0...v1.5.0 1.5 11.4.0 1_5_0 4 PayBill";
        assert_eq!(renaming.text(text), format!("{swapped} other.csv sales"));
        assert_eq!(renaming.content(text), format!("{swapped} sales.csv sales"));
    }
}
