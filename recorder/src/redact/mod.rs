//! Replacing secrets with dummies before anything reaches the disk.
//!
//! [`skill::secrets`] spots a secret where it shows what it is. The redactor remembers its value,
//! and from then on replaces it wherever it turns up, always with the same dummy, so that a replay
//! given the dummy makes the same files and prints the same text as the recording holds.

mod earlier;
mod forms;
mod known;
mod scrub;
#[cfg(test)]
mod tests;
mod view;

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use scrub::Scrub;
pub use skill::secrets::{BadPattern, is_secret_variable};
use skill::secrets::{Finder, Source, fixed_length_tokens, given_in_prose};
use snapshot::{Filter, RelPath};

pub(crate) use self::earlier::Fingerprints;
use self::forms::Matcher;
use self::known::{Known, Met};
use self::view::View;
use crate::{Secret, Step};

/// Clones share what they learn.
#[derive(Clone, Default)]
pub struct Redactor {
    finder: Finder,
    known: Arc<RwLock<Known>>,
}

/// Some bytes, and what takes their place.
struct Edit {
    range: Range<usize>,
    text: Vec<u8>,
}

impl Redactor {
    /// `patterns` are the user's own regular expressions.
    pub fn new(
        env: impl IntoIterator<Item = (String, String)>,
        patterns: &[String],
    ) -> Result<Self, BadPattern> {
        let redactor = Self {
            finder: Finder::new(patterns)?,
            known: Arc::default(),
        };
        redactor.learn_env(env);
        redactor.write().behind = false;
        Ok(redactor)
    }

    /// Takes over the dummies of an earlier part of the recording. Their values were never stored,
    /// so the next value met under one of their variables is taken to be the same secret.
    pub fn resume(&self, secrets: &[Secret]) {
        self.write().resume(secrets);
    }

    /// Also knows the values that an earlier part left these fingerprints of, wherever they turn
    /// up.
    pub(crate) fn recognise(&self, fingerprints: Fingerprints) {
        self.write().recognise(fingerprints);
    }

    /// What lets a later part of the recording know the values that were met so far.
    pub(crate) fn fingerprints(&self) -> Fingerprints {
        self.read().fingerprints()
    }

    /// Learns the passwords that a goal, or a request to an agent, gives in words.
    fn learn_request(&self, request: &str) {
        self.learn(request);
        for found in given_in_prose(request) {
            self.learn_private(&request[found.range], &found.variable);
        }
    }

    /// A goal or a request, as it may be stored.
    pub fn request(&self, request: &str) -> String {
        self.learn_request(request);
        // A short password is not sought in other text, but here its place is known.
        let edits = given_in_prose(request).into_iter().filter_map(|found| {
            Some(Edit {
                text: self
                    .read()
                    .dummy(request[found.range.clone()].as_bytes())?
                    .into(),
                range: found.range,
            })
        });
        self.text(&String::from_utf8_lossy(&apply(
            request.as_bytes(),
            edits.collect(),
        )))
    }

    /// Learns a value that the user has called private, whatever it looks like.
    pub(crate) fn learn_private(&self, value: &str, variable: &str) {
        if !self.finder.allows(value.as_bytes()) {
            self.write().learn(value.as_bytes(), variable, Met::Typed);
        }
    }

    pub fn learn_env(
        &self,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) {
        for (name, value) in variables {
            self.learn_variable(name.as_ref(), value.as_ref());
        }
    }

    /// Learns from the environment of this process.
    pub fn learn_process_env(&self) {
        let text = |(name, value): (OsString, OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        self.learn_env(std::env::vars_os().filter_map(text));
    }

    /// Learns from a variable whose value a step worked out, as in `token=$(cat file)`.
    pub fn learn_computed(&self, name: &str, value: &str) {
        let was_given = self.read().was_typed(value.as_bytes());
        self.learn_variable(name, value);
        if !was_given {
            self.write().mark_computed(value.as_bytes());
        }
    }

    /// Redacts every text of a step.
    pub fn step(&self, step: &mut Step) {
        let exported = step
            .exported
            .iter_mut()
            .filter_map(|(name, value)| Some((name, value.as_mut()?)));
        for (name, value) in step.variables.iter_mut().chain(exported) {
            *value = self.learn_variable(name, value);
        }
        let definitions = step
            .definitions
            .iter_mut()
            .map(|definition| &mut definition.text);
        let typed = step
            .typed
            .iter_mut()
            .flat_map(|typed| [&mut typed.prompt, &mut typed.line, &mut typed.output]);
        let others = step.answers.iter_mut().chain([&mut step.output]);
        step.command
            .iter_mut()
            .chain(definitions)
            .chain(typed)
            .chain(others)
            .for_each(|text| *text = self.text(text));
        step.calls
            .iter_mut()
            .for_each(|call| crate::cassette::redact::texts(call, self));
    }

    /// Learns from a shell variable, and returns its value as it may be stored.
    pub fn learn_variable(&self, name: &str, value: &str) -> String {
        let found = self.finder.find(value.as_bytes(), Source::Text);
        let is_named = is_secret_variable(name, value) && !self.finder.allows(value.as_bytes());
        if is_named
            || found
                .first()
                .is_some_and(|found| found.range.len() == value.len())
        {
            return self.write().learn_held(value.as_bytes(), name).to_owned();
        }
        for found in self.finder.find(value.as_bytes(), Source::Credentials) {
            if found.variable == "URL_PASSWORD" {
                self.write().learn(
                    &value.as_bytes()[found.range],
                    &format!("{name}_PASSWORD"),
                    Met::Typed,
                );
            }
        }
        self.within(value)
    }

    /// Learns the secrets in a typed command. Call it before [`Self::text`] sees the command or its
    /// output.
    pub fn learn(&self, command: &str) {
        for found in self.finder.find(command.as_bytes(), Source::Command) {
            let is_quoted = command.as_bytes()[..found.range.start].ends_with(b"'");
            let typed = &command.as_bytes()[found.range];
            let mut known = self.write();
            // `pa\$\$word` is typed, but `pa$$word` is what programs get and print.
            match shlex::bytes::split(typed).as_deref() {
                Some([value]) if !is_quoted && value != typed && !value.is_empty() => {
                    known.learn_spelled(value, typed, &found.variable)
                }
                _ => _ = known.learn(typed, &found.variable, Met::Typed),
            }
        }
        // A script can put a variable where an encoded secret was typed, but cannot know how to
        // encode one.
        let matcher = self.matcher();
        for (range, form) in matcher
            .find(command.as_bytes())
            .filter(|(_, form)| form.is_base64)
        {
            self.write().learn(
                &command.as_bytes()[range],
                &format!("{}_BASE64", form.variable),
                Met::Typed,
            );
        }
    }

    /// A command, or what one printed, as it may be stored. A secret is found through colours and
    /// line breaks too.
    pub fn text(&self, text: &str) -> String {
        // A value too short to look for is still known when it is all there is, as from
        // `echo $PIN`.
        let whole = self
            .read()
            .dummy(text.trim().as_bytes())
            .map(|dummy| text.replacen(text.trim(), dummy, 1));
        whole.unwrap_or_else(|| self.within(text))
    }

    /// Every secret met so far, also those of the environment that no step used.
    pub fn secrets(&self) -> Vec<Secret> {
        self.read().secrets()
    }

    /// For [`snapshot::Rules::filter`].
    pub fn filter(&self) -> Filter {
        let redactor = self.clone();
        Arc::new(move |path: &RelPath, content: &[u8]| redactor.file(path.as_path(), content))
    }

    /// A file's content as it may be stored, if that is not as it is.
    fn file(&self, path: &Path, content: &[u8]) -> Option<Vec<u8>> {
        common::text::edit_as_utf8(content, |text| {
            self.content(text, Source::of_file(path, text))
        })
    }

    fn within(&self, text: &str) -> String {
        let plain = View::without_colours(text.as_bytes());
        let mut edits = self.edits(&plain.bytes, Source::Text);
        edits.extend(self.typed_again(&plain.bytes));
        let mut edits: Vec<Edit> = edits
            .into_iter()
            .map(|edit| Edit {
                range: plain.original(edit.range),
                ..edit
            })
            .collect();

        let joined = View::without_line_breaks(text.as_bytes());
        let matcher = self.matcher();
        for (range, form) in matcher.find_long(&joined.bytes) {
            edits.push(Edit {
                range: joined.original(range),
                text: form.replacement.clone(),
            });
        }
        for (range, variable) in fixed_length_tokens(&joined.bytes) {
            let original = joined.original(range.clone());
            let is_whole = original.len() == range.len();
            let ends_word = !text
                .as_bytes()
                .get(original.end)
                .is_some_and(u8::is_ascii_alphanumeric);
            if !is_whole && ends_word && !self.finder.allows(&joined.bytes[range.clone()]) {
                let dummy = self
                    .write()
                    .learn(&joined.bytes[range], variable, Met::Seen)
                    .into();
                edits.push(Edit {
                    range: original,
                    text: dummy,
                });
            }
        }
        String::from_utf8_lossy(&apply(text.as_bytes(), edits)).into_owned()
    }

    /// A value that cannot be sought everywhere, where a command gives it as a secret.
    fn typed_again(&self, text: &[u8]) -> Vec<Edit> {
        let known = self.read();
        if !known.any_typed {
            return Vec::new();
        }
        let found = self
            .finder
            .find_with(text, Source::Command, |value| known.was_typed(value));
        let typed = found
            .into_iter()
            .filter(|found| known.was_typed(&text[found.range.clone()]));
        typed
            .filter_map(|found| {
                Some(Edit {
                    text: known.dummy(&text[found.range.clone()])?.into(),
                    range: found.range,
                })
            })
            .collect()
    }

    fn content(&self, content: &[u8], source: Source) -> Option<Vec<u8>> {
        let mut edits = self.edits(content, source);
        if source == Source::Binary {
            // Offsets inside a database or a program must stay true.
            edits
                .iter_mut()
                .for_each(|edit| edit.text.resize(edit.range.len(), b'-'));
        }
        (!edits.is_empty()).then(|| apply(content, edits))
    }

    fn edits(&self, text: &[u8], source: Source) -> Vec<Edit> {
        let met_earlier = self.read().earlier.find(text);
        for range in met_earlier {
            self.write().learn(&text[range], "SECRET", Met::Typed);
        }
        let found = self
            .finder
            .find_with(text, source, |value| self.read().dummy(value).is_some());
        let mut edits = Vec::new();
        for found in found {
            let dummy = self
                .write()
                .learn(&text[found.range.clone()], &found.variable, Met::Seen)
                .into();
            edits.push(Edit {
                range: found.range,
                text: dummy,
            });
        }
        edits.extend(self.matcher().find(text).map(|(range, form)| Edit {
            range,
            text: form.replacement.clone(),
        }));
        edits
    }

    fn matcher(&self) -> Arc<Matcher> {
        let built = self.read().built_matcher();
        built.unwrap_or_else(|| self.write().build_matcher())
    }

    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Known> {
        self.known.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Of edits that overlap, the first and longest gives the text, and the bytes of all of them go.
fn apply(text: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.range.start, usize::MAX - edit.range.end));
    let (mut result, mut done) = (Vec::with_capacity(text.len()), 0);
    for edit in edits {
        if edit.range.start >= done {
            result.extend_from_slice(&text[done..edit.range.start]);
            result.extend_from_slice(&edit.text);
        }
        done = done.max(edit.range.end);
    }
    result.extend_from_slice(&text[done..]);
    result
}
