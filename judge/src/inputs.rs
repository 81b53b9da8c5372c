//! A skill's inputs, and the old values that the recording replaced with them.

use skill::manifest;

use crate::edits::Edit;
use crate::forms::{self, Kind};

#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub(crate) flag: String,
    pub(crate) recorded: String,
    pub(crate) kind: Kind,
    /// False for one that the script works out by itself.
    pub(crate) is_given: bool,
    /// Without its flag, the script would not have the recorded value.
    pub(crate) needs_flag: bool,
    pub(crate) replaced: Vec<Replaced>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Replaced {
    pub(crate) old: String,
    /// The spelling of the value that took its place.
    pub(crate) by: String,
}

impl Input {
    pub(crate) fn of(stated: &manifest::Input, edits: &[Edit]) -> Self {
        let recorded = stated.recorded.clone();
        // A package is known by its name in files as well as in paths.
        let mut texts = edits.iter().filter_map(|edit| edit.before.as_ref());
        let is_named = recorded.contains(['_', '-']) && texts.any(|it| forms::holds(it, &recorded));
        let kind = match (stated.kind.as_str(), Kind::of(&recorded)) {
            ("folder", Kind::Name) if is_named => Kind::Name,
            ("file" | "folder", Kind::Name | Kind::Text | Kind::Number) => Kind::Path,
            ("number", _) => Kind::Number,
            (_, kind) => kind,
        };
        let is_given = stated.computed.is_none() || stated.required;
        Self {
            flag: stated.flag.clone(),
            kind,
            is_given,
            needs_flag: is_given && (stated.required || stated.default.as_ref() != Some(&recorded)),
            replaced: replaced(kind, &recorded, edits),
            recorded,
        }
    }

    /// Its spellings that do not turn up by chance.
    pub(crate) fn spellings(&self) -> Vec<String> {
        long_spellings(self.kind, &self.recorded)
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        let mut spellings = self.spellings().into_iter();
        spellings.any(|spelling| forms::holds(text, &spelling))
    }

    /// Whether it only turns steps on or off, so that no made-up value would do.
    pub(crate) fn is_switch(&self) -> bool {
        ["yes", "no", "true", "false"].contains(&self.recorded.as_str())
    }
}

pub(crate) fn long_spellings(kind: Kind, value: &str) -> Vec<String> {
    let all = forms::spellings(kind, value).into_iter();
    let long = all.filter(|spelling| !spelling.short || spelling.text == value);
    long.map(|spelling| spelling.text).collect()
}

/// The values whose place `value` took in `edits`.
pub(crate) fn replaced(kind: Kind, value: &str, edits: &[Edit]) -> Vec<Replaced> {
    let spellings = long_spellings(kind, value);
    let mut found = Vec::new();
    let mut add = |old: &str, by: &str| {
        let (old, by) = (old.to_owned(), by.to_owned());
        let one = Replaced { old, by };
        if !one.old.is_empty() && !spellings.contains(&one.old) && !found.contains(&one) {
            found.push(one);
        }
    };
    for hunk in edits.iter().flat_map(|edit| &edit.hunks) {
        for pair in &hunk.pairs {
            if spellings.contains(&pair.new) && Kind::of(&pair.old) == Kind::of(&pair.new) {
                add(&pair.old, &pair.new);
            }
        }
        // A value of several tokens shows by what stands around it.
        let lines = hunk.old.iter().zip(&hunk.new);
        for (old, new) in lines.filter(|_| hunk.old.len() == hunk.new.len()) {
            if let Some(by) = spellings.iter().find(|it| forms::holds(new, it)) {
                let was = new
                    .split_once(by.as_str())
                    .and_then(|(start, end)| old.strip_prefix(start)?.strip_suffix(end));
                let has_shape = matches!(kind, Kind::Version | Kind::Period | Kind::Number);
                let fits = |was: &&str| !has_shape || Kind::of(was) == kind;
                was.filter(fits).into_iter().for_each(|was| add(was, by));
            }
        }
    }
    found
}

#[cfg(test)]
pub(crate) fn input(flag: &str, recorded: &str, edits: &[Edit]) -> Input {
    let stated = manifest::Input {
        flag: flag.into(),
        recorded: recorded.into(),
        ..Default::default()
    };
    Input::of(&stated, edits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edits::edit;

    #[test]
    fn an_input_knows_what_it_replaced() {
        for (value, before, after, old) in [
            ("v1.4.0", "app: 1.3.0\n", "app: 1.4.0\n", "1.3.0"),
            ("Zenith Ltd", "By Acme.\n", "By Zenith Ltd.\n", "Acme"),
            ("1.4.0", "## Unreleased\n", "## 1.4.0\n", ""),
        ] {
            let replaced = input("--x", value, &[edit(before, after)]).replaced;
            assert_eq!(
                replaced.into_iter().map(|it| it.old).collect::<String>(),
                old
            );
        }
    }
}
