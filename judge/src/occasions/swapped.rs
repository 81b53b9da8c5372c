//! The start state and the outcome of the recording, with other values swapped in.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use pruner::evidence::{GIT_FOLDER, in_git, text_of};
use regex::Captures;
use snapshot::{Change, Entry, RelPath, Tree};
use verifier::cases::Case;
use verifier::outcome::{ANY_ORDER, Expected, escape, rename_in_checksums, rewrite_plain};

use crate::Result;
use crate::edits::{Edit, Pair, TOKEN, Writer, tokens};
use crate::facts::Facts;
use crate::forms::{self, Kind};
use crate::fresh::{Values, stem_of};
use crate::renaming::Swap;
use crate::runs::Judge;

const ANY_TOKEN: &str = "{{@token}}";
const ANY_TEXT: &str = "{{@text}}";
const HASHED: &str = " bytes, blake3 ";
const ANY_HASHED: &str = "{{@number}} bytes, blake3 {{@hex 64}}";

pub(super) struct Swapped<'a> {
    facts: &'a Facts<'a>,
    values: &'a Values,
    /// The tokens with a digit that were typed, and that no input explains.
    typed: BTreeSet<String>,
    /// Whether a mask was needed.
    is_loose: Cell<bool>,
}

impl<'a> Swapped<'a> {
    pub(super) fn new(facts: &'a Facts, values: &'a Values) -> Self {
        let typed = facts.explained.rest(&facts.typed);
        let typed = tokens(&typed).filter(|token| token.contains(|c: char| c.is_ascii_digit()));
        Self {
            facts,
            values,
            typed: typed.map(str::to_owned).collect(),
            is_loose: Cell::new(false),
        }
    }

    pub(super) fn is_loose(&self) -> bool {
        self.is_loose.get()
    }

    /// What both tokens become, if one short form spells the one of an input and the other of its old value.
    fn short_swap(&self, pair: &Pair) -> Option<(String, String)> {
        self.facts.inputs.iter().find_map(|input| {
            let new = &self.values.given.get(&input.flag)?.new;
            let forms = forms::forms(input.kind, &input.recorded).into_iter();
            let mut fitting = forms.filter(|(form, short)| {
                *short && form.of(&input.recorded).as_ref() == Some(&pair.new)
            });
            fitting.find_map(|(form, _)| {
                let spells = |old: &&String| form.of(old).as_ref() == Some(&pair.old);
                let old = input.replaced.iter().map(|it| &it.old).find(spells)?;
                Some((form.of(self.values.new_for(old)?)?, form.of(new)?))
            })
        })
    }

    /// Makes `case` begin from the start state with the other values in its files and its names.
    pub(super) fn begin(&self, judge: &Judge, case: &mut Case) -> Result<()> {
        let (example, renaming) = (self.facts.example, &self.values.renaming);
        let mut state = judge.state();
        let refs = RelPath::new(GIT_FOLDER)?.join("refs")?;
        for (path, entry) in example.start() {
            if in_git(path.as_path()) && !path.starts_with(&refs) {
                continue;
            }
            let text = self.facts.texts.get(path);
            let after = match text.map(|text| self.start_text(path, text)) {
                Some(new) if Some(&new) != text => state.file(&new, path)?,
                _ => match self.facts.other_files.swapped(path, renaming) {
                    Some(new) => state.file(new, path)?,
                    None => entry.clone(),
                },
            };
            let moved = renaming.path(path);
            if moved != *path {
                state.put(path, None, path);
            }
            if moved != *path || after != *entry {
                state.put(&moved, Some(after), path);
            }
        }
        for name in ["HEAD", "config", "packed-refs"] {
            let path = RelPath::new(GIT_FOLDER)?.join(name)?;
            let text = text_of(example.start().get(&path), example.store())?.unwrap_or_default();
            let line = |line: &str| match line.find("refs/").or(line.find("[branch ")) {
                Some(at) => line[..at].to_owned() + &renaming.text(&line[at..]),
                None => line.to_owned(),
            };
            let new: String = text.split_inclusive('\n').map(line).collect();
            let new = rename_in_checksums(&new, |path| renaming.text(path));
            if new != text {
                state.write(&path, &new.replacen(" sorted", "", 1), &path)?;
            }
        }
        state.begin(case)?;
        case.home = Some(self.home()?).filter(|home| *home != example.suite.home);
        Ok(())
    }

    fn start_text(&self, path: &RelPath, text: &str) -> String {
        let renaming = &self.values.renaming;
        let Some(edit) = self.facts.edits.iter().find(|edit| edit.path == *path) else {
            return renaming.content(text);
        };
        let mut short: BTreeMap<&str, Vec<(&str, String)>> = BTreeMap::new();
        for pair in edit.pairs() {
            let swap = self
                .short_swap(pair)
                .map(|(old, _)| (pair.old.as_str(), old));
            short.entry(&pair.old_line).or_default().extend(swap);
        }
        let line = |line: &str| {
            let swaps = short
                .get(line.trim_end_matches(['\r', '\n']))
                .map_or(&[][..], Vec::as_slice);
            let other = |token: &str| Some(swaps.iter().find(|(old, _)| *old == token)?.1.clone());
            let swapped = |swap: &Swap| (!swap.is_path()).then(|| swap.new.clone());
            renaming.rewrite(line, swapped, |rest| with_tokens(rest, other))
        };
        text.split_inclusive('\n').map(line).collect()
    }

    fn home(&self) -> Result<Tree> {
        let (example, renaming) = (self.facts.example, &self.values.renaming);
        let mut home = Tree::new();
        for (path, entry) in &example.suite.home {
            let after = match (text_of(Some(entry), example.store())?, entry) {
                (Some(text), Entry::File { mode, .. }) if renaming.content(&text) != text => {
                    example
                        .store()
                        .file(renaming.content(&text).as_bytes(), *mode)?
                }
                _ => entry.clone(),
            };
            let (path, before, after) = (renaming.path(path), None, Some(after));
            snapshot::apply(
                &mut home,
                &[Change {
                    path,
                    before,
                    after,
                }],
            );
        }
        Ok(home)
    }

    pub(super) fn expected(&self, recorded: &Expected) -> Expected {
        recorded.rewritten(|path, text| {
            let text = match self.facts.edit(path) {
                Some(edit) => self.end_text(edit, text),
                None => self.plain_text(path, text),
            };
            Some((self.path(path), text))
        })
    }

    fn mask(&self, mask: &str) -> String {
        self.is_loose.set(true);
        mask.to_owned()
    }

    fn path(&self, path: &str) -> String {
        let renaming = &self.values.renaming;
        let is_new =
            RelPath::new(path).is_ok_and(|it| !self.facts.example.start().contains_key(&it));
        let stem = stem_of(path);
        if is_new && renaming.text(path) == path && self.may_follow_a_name(&path[stem.clone()]) {
            return [&path[..stem.start], &self.mask(ANY_TEXT), &path[stem.end..]].concat();
        }
        let other = |token: &str| {
            (is_new && token.len() > 1 && self.typed.contains(token)).then(|| self.mask(ANY_TOKEN))
        };
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
        let rewrite = |part: &str, is_open: bool| {
            // `paid-may.zip` may be named after the folder `paid`, or not.
            let swapped = |swap: &Swap| match is_open
                && swap.is_plain_path()
                && swap.old != path[stem.clone()]
            {
                true => Some(self.mask(ANY_TEXT)),
                false => Some(swap.new.clone()),
            };
            rewrite_plain(part, |plain| {
                renaming.rewrite(plain, swapped, |rest| with_tokens(rest, other))
            })
        };
        rewrite(folder, false) + &rewrite(name, is_new)
    }

    /// Whether a result's name has a part of an input file's. It may be named after that file, or not.
    fn may_follow_a_name(&self, stem: &str) -> bool {
        let places = self
            .values
            .given
            .values()
            .filter(|it| matches!(it.kind, Kind::Path | Kind::Address));
        places.into_iter().any(|place| {
            let theirs = &place.old[stem_of(&place.old)];
            let shared = theirs.chars().zip(stem.chars()).take_while(|(a, b)| a == b);
            shared.map(|(c, _)| c.len_utf8()).sum::<usize>() > 3
                || tokens(theirs).any(|word| word.len() > 2 && stem.contains(word))
        })
    }

    /// For the answer, the commits, and what is no text file.
    fn plain_text(&self, path: &str, text: &str) -> String {
        let renaming = &self.values.renaming;
        let is_git = path == GIT_FOLDER;
        let line = |line: &str| {
            // What is known only by its hash may hold a name, as a program holds that of its source.
            if let Some((size, _)) = line.split_once(HASHED).filter(|_| !is_git) {
                let lead = size.trim_end_matches(|c: char| c.is_ascii_digit());
                let lead = rewrite_plain(lead, |plain| renaming.text(plain));
                let end = if line.ends_with('\n') { "\n" } else { "" };
                return format!("{lead}{}{end}", self.mask(ANY_HASHED));
            }
            let is_own = is_git && !line.trim_start().starts_with(['|', 'r']);
            let other = |token: &str| {
                let is_open = is_git && !is_own && token.len() > 1 && self.typed.contains(token);
                is_open.then(|| self.mask(ANY_TOKEN))
            };
            let swapped = |swap: &Swap| Some(swap.new.clone());
            match line.contains(verifier::outcome::OLD_COMMIT) && is_git {
                true => line.to_owned(),
                false => rewrite_plain(line, |plain| {
                    renaming.rewrite(plain, swapped, |rest| with_tokens(rest, other))
                }),
            }
        };
        let new: String = text.split_inclusive('\n').map(line).collect();
        let new = rename_in_checksums(&new, |path| renaming.text(path));
        // A commit lists its files by name.
        let is_reordered = is_git
            && self
                .values
                .moves
                .iter()
                .any(|it| !matches!(it.kind, Kind::Version | Kind::Period));
        if is_reordered { in_any_order(new) } else { new }
    }

    fn end_text(&self, edit: &Edit, text: &str) -> String {
        let renaming = &self.values.renaming;
        let escaped = |line: &str| escape(line.as_bytes());
        let mut old_lines: BTreeSet<String> = edit
            .before
            .iter()
            .flat_map(|it| it.lines())
            .map(escaped)
            .collect();
        // The line under a new heading follows its length, even if an older heading has one like it.
        for line in edit
            .new_lines()
            .filter(|it| !it.contains(char::is_alphanumeric))
        {
            old_lines.remove(&escaped(line));
        }
        let mut pairs: BTreeMap<String, Vec<&Pair>> = BTreeMap::new();
        edit.pairs()
            .for_each(|pair| pairs.entry(escaped(&pair.new_line)).or_default().push(pair));
        let parts = self.parts();
        let spells_parts = edit.pairs().any(|pair| parts.contains(&pair.new));
        let is_typed_in = edit.writer != Writer::Command || edit.before.is_some();

        let line = |line: &str| {
            let bare = line.trim_end_matches('\n').trim_end_matches("{{@cr}}");
            let is_new = !old_lines.contains(bare);
            let own = pairs.get(bare).map_or(&[][..], Vec::as_slice);
            let other = |token: &str| {
                if !is_new {
                    // `MAJOR 1` may stay, or follow the version.
                    let is_part = spells_parts && parts.contains(token) && tokens(bare).count() < 7;
                    return is_part.then(|| self.mask(ANY_TOKEN));
                }
                let pair = own.iter().find(|pair| pair.new == token);
                // 0 and 1 are as likely a switch as a part of a version.
                let is_switch = |pair: &Pair| {
                    [&pair.old, &pair.new]
                        .iter()
                        .all(|it| ["0", "1"].contains(&it.as_str()))
                };
                if let Some((_, new)) = pair
                    .filter(|it| !is_switch(it))
                    .and_then(|it| self.short_swap(it))
                {
                    return Some(new);
                }
                if !token.contains(char::is_alphanumeric) {
                    return is_typed_in.then(|| self.mask(ANY_TEXT));
                }
                let has_stood =
                    pair.is_none() && own.iter().any(|it| forms::holds(&it.old_line, token));
                let is_typed = self.typed.contains(token) && (is_typed_in || token.len() > 1);
                let is_short_form = parts.contains(token) && forms::holds(&self.facts.typed, token);
                (is_short_form || is_typed && !has_stood).then(|| self.mask(ANY_TOKEN))
            };
            let swapped = |swap: &Swap| {
                let has_stood =
                    !is_new || own.iter().any(|it| forms::holds(&it.old_line, &swap.old));
                (!has_stood || !swap.is_path()).then(|| swap.new.clone())
            };
            rewrite_plain(line, |plain| {
                renaming.rewrite(plain, swapped, |rest| with_tokens(rest, other))
            })
        };
        let new: String = text.split_inclusive('\n').map(line).collect();
        let moves = |line: &String| renaming.text(line) != *line;
        let adds_entry =
            edit.before.is_some() && edit.additions().any(|hunk| hunk.new.iter().any(moves));
        if adds_entry { in_any_order(new) } else { new }
    }

    /// The short forms of the values that move.
    fn parts(&self) -> BTreeSet<String> {
        let spellings = self
            .values
            .moves
            .iter()
            .flat_map(|it| forms::spellings(it.kind, &it.old));
        spellings.filter(|it| it.short).map(|it| it.text).collect()
    }
}

fn with_tokens(text: &str, other: impl Fn(&str) -> Option<String>) -> String {
    let token = |found: &Captures| other(&found[0]).unwrap_or_else(|| found[0].to_owned());
    TOKEN.replace_all(text, token).into_owned()
}

fn in_any_order(pattern: String) -> String {
    match pattern.starts_with(ANY_ORDER) || pattern.contains("{{@lines}}") {
        true => pattern,
        false => format!("{ANY_ORDER}{pattern}"),
    }
}
