//! The inputs that stand only at their own places in commands: branches, tags, settings, thresholds and tuned values.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use snapshot::RelPath;
use verifier::replay::Location;

use super::goal;
use crate::evidence::{GIT_FOLDER, is_id};
use crate::generalise::Author;
use crate::generalise::uses::Use;
use crate::program::{Kind, Lookup, Source, Step, Value};
use crate::shell::{Edge, Word};

/// So many dropped attempts are compared with a kept step.
const ATTEMPTS: usize = 50;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+(\.\d+)*").expect("a valid pattern"));

impl Author<'_> {
    pub(in crate::generalise) fn find_arguments(&mut self) {
        self.add_asked_paths();
        self.add_digits();
        if self.example.is_some() {
            self.add_targets();
            self.add_settings();
            self.add_paths();
        }
    }

    /// Whether `text` is a path, a branch or a tag, which has a flag of its own kind.
    pub(super) fn is_argument(&self, text: &str) -> bool {
        let roots = &self.program.roots;
        let at = roots.resolve(text, &roots.first_folder);
        let is_named = self.program.steps.iter().any(|step| {
            step.evidence.named.contains(&at)
                || step.evidence.named.iter().any(|it| it.is_within(&at)) && !step.is_edit()
        });
        let is_made = self.touched.contains(&at) && text.contains(['.', '/']);
        let is_ref = || {
            ["heads", "tags"]
                .iter()
                .any(|kind| self.refs(kind).iter().any(|name| name == text))
        };
        let is_plain = super::kind_of(text) == Kind::Text;
        is_plain && (is_named && (self.at_start(&at).is_some() || is_made) || is_ref())
    }

    fn git_file(&self, name: &str) -> String {
        let entry = self.at_start(&Location::Workspace([GIT_FOLDER, name].iter().collect()));
        self.text(entry).ok().flatten().unwrap_or_default()
    }

    /// The repository's branches or tags at the start.
    pub(in crate::generalise) fn refs(&self, kind: &str) -> Vec<String> {
        let folder = format!("{GIT_FOLDER}/refs/{kind}/");
        let Ok(top) = RelPath::new(&folder) else {
            return Vec::new();
        };
        let loose = snapshot::below(self.start, &top).filter(|(_, entry)| entry.is_file());
        let loose =
            loose.filter_map(|(path, _)| Some(path.to_string().strip_prefix(&folder)?.to_owned()));
        let packed = self.git_file("packed-refs");
        let packed = packed
            .lines()
            .filter_map(|line| Some(line.split_once(&format!(" refs/{kind}/"))?.1.to_owned()));
        loose.chain(packed).collect()
    }

    /// The uses of `name`, if git is given it as a branch, a tag or a commit.
    pub(in crate::generalise) fn uses_as_ref(&self, name: &str) -> Vec<Use> {
        let is_whole = |it: &Use| {
            let rest = self
                .program
                .step(it.step)
                .map_or("", |step| &step.line().text[it.range.end..]);
            let goes_on =
                rest.starts_with(['-', '_']) || rest.starts_with('.') && !rest.starts_with("..");
            !goes_on && !it.before.ends_with(['-', '_'])
        };
        let is_argument = |it: &Use| {
            it.program == "git"
                && !it.is_prose
                && it.file.is_none()
                && (it.before.is_empty() || it.before.ends_with(['.', '/', ':']))
        };
        let mut uses = self.uses(name, Edge::Word);
        uses.retain(is_whole);
        if uses.iter().any(is_argument) {
            uses
        } else {
            Vec::new()
        }
    }

    /// The branches, tags and commits that the steps name. A tag that a value spells follows that value.
    pub(in crate::generalise) fn find_branches(&mut self) {
        let head = self.git_file("HEAD");
        let current = head.trim().rsplit_once("refs/heads/").map(|(_, name)| name);
        let moves = |step: &&Step| {
            step.evidence
                .changes
                .iter()
                .any(|it| it.at.path() == std::path::Path::new(".git/HEAD"))
        };
        // A task that goes to another branch and comes back goes back to wherever it began.
        let comes_back = self.program.steps.iter().filter(moves).count() > 1;
        let words = self
            .program
            .steps
            .iter()
            .flat_map(|step| &step.line().parsed.words);
        let ids = words
            .flat_map(|word| word.text.split(['.', '^', '~', ':']))
            .filter(|text| is_id(text));
        let ids: Vec<String> = ids.map(str::to_owned).collect();
        let spellings = self.spellings();
        for (names, flag) in [
            (self.refs("tags"), "tag"),
            (self.refs("heads"), "branch"),
            (ids, "commit"),
        ] {
            for name in names.iter().filter(|name| !spellings.are_in(name)) {
                let is_current = Some(name.as_str()) == current;
                let (source, flag) = match flag {
                    "branch" if is_current && comes_back => {
                        (Source::Found(Lookup::CurrentBranch), "start-branch")
                    }
                    "branch" if is_current && !self.plan.parameters.contains_key(name) => continue,
                    "branch" => (
                        Source::Chosen {
                            default: Some(name.clone()),
                        },
                        flag,
                    ),
                    _ => (Source::default(), flag),
                };
                let uses = self.uses_as_ref(name);
                self.add_at(
                    Value::new(Kind::Ref, name, source),
                    [flag.to_owned()],
                    &uses,
                );
            }
        }
    }

    /// Adds `value` at just these places, if there are any. It stands nowhere else.
    pub(in crate::generalise) fn add_at(
        &mut self,
        mut value: Value,
        names: impl IntoIterator<Item = String>,
        uses: &[Use],
    ) -> Option<String> {
        value.is_placed = true;
        let name = (!uses.is_empty()).then(|| self.add(value, names))??;
        self.put(&name, uses);
        Some(name)
    }

    /// One text is one value. Where it has a second meaning, it stays as it is.
    fn add_setting(&mut self, text: &str, uses: &[Use]) {
        let is_number = text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(' ');
        let source = Source::Chosen {
            default: Some(text.to_owned()),
        };
        let value = Value::new(
            if is_number { Kind::Number } else { Kind::Text },
            text,
            source,
        );
        let mut alike = self.uses(text, Edge::Number);
        alike.retain(|other| {
            uses.iter().any(|it| {
                (it.step, &it.range) == (other.step, &other.range)
                    || !it.lead.is_empty()
                        && (&it.program, &it.lead) == (&other.program, &other.lead)
            })
        });
        let names = self.names_for(&value, text, uses, &[]);
        self.add_at(value, names, &alike);
    }

    /// A short number turns up by chance, so it counts only where it has one meaning. Names and sentences repeat it.
    fn add_digits(&mut self) {
        let goal = self.program.goal.clone();
        let stated = self
            .program
            .values
            .iter()
            .filter(|it| !it.is_placed && it.flag.is_some() && it.kind == Kind::Number);
        let stated: Vec<String> = stated.map(|value| value.recorded.clone()).collect();
        let texts = goal::words(&goal)
            .into_iter()
            .chain(stated.iter().map(String::as_str));
        for text in texts.filter(|text| text.len() < 3 && text.parse::<u8>().is_ok()) {
            let mut uses = self.uses(text, Edge::Number);
            uses.retain(|it| {
                !it.is_layout()
                    && (!self.is_on_a_check(it) || self.plan.parameters.contains_key(text))
            });
            let meanings: BTreeSet<_> = uses
                .iter()
                .filter(|it| it.file.is_none() && !it.is_prose)
                .map(|it| (&it.program, &it.lead))
                .collect();
            let known = self
                .program
                .flags()
                .find(|(_, value)| value.recorded == text)
                .map(|(_, value)| value.name.clone());
            match known {
                Some(name)
                    if text.len() > 1
                        || meanings.len() <= 1
                        || self.plan.parameters.contains_key(text) =>
                {
                    self.put(&name, &uses)
                }
                None if meanings.len() == 1 => self.add_setting(text, &uses),
                _ => {}
            }
        }
    }

    /// The count of a `| tail -3` after a test only keeps the screen tidy.
    fn is_on_a_check(&self, one: &Use) -> bool {
        let is_cut = ["head", "tail"].contains(&one.program.as_str());
        let only_shows = |step: &Step| {
            !step.is_answer()
                && step
                    .line()
                    .parsed
                    .redirects()
                    .all(|it| it.flow == crate::shell::Flow::Read || it.target.text.len() < 2)
        };
        let ends_line = |step: &Step| {
            !step.line().text[one.range.end..].contains(['|', ')'])
                && step.line().text[..one.range.start].contains('|')
        };
        is_cut
            && self
                .program
                .step(one.step)
                .is_some_and(|step| only_shows(step) && ends_line(step))
    }

    /// The values that the person tried in other sizes, those that the table knows as settings, and those that code compares with.
    fn add_settings(&mut self) {
        for step in self
            .program
            .steps
            .clone()
            .iter()
            .filter(|step| !step.is_edit())
        {
            let tuned: Vec<(Word, String)> = self
                .tuned(step)
                .into_iter()
                .map(|(word, text)| (word.clone(), text))
                .collect();
            for (word, text) in tuned {
                let one = self
                    .use_within(step.id, &word, &text, Edge::Number)
                    .filter(|it| !it.is_layout() && !self.is_on_a_check(it));
                self.add_setting(&text, one.as_slice());
            }
            for word in step
                .line()
                .parsed
                .words
                .iter()
                .filter(|word| word.delimiter.is_none())
            {
                let after_option = |text: &'_ str| {
                    text.split_once('=')
                        .filter(|_| text.starts_with("--"))
                        .map_or(0, |(option, _)| option.len() + 1)
                };
                let whole = word
                    .value()
                    .map(|text| text[after_option(text)..].trim_start_matches(['+', '-']));
                for text in whole
                    .into_iter()
                    .chain(NUMBER.find_iter(&word.text).map(|found| found.as_str()))
                {
                    let is_chosen = |it: &Use| match it.setting() {
                        Some(_) => {
                            !it.is_layout()
                                && text != "1"
                                && !step.is_check()
                                && !self.is_on_a_check(it)
                        }
                        None => it.is_threshold() && text != "0" && text.parse::<f64>().is_ok(),
                    };
                    let one = self
                        .use_within(step.id, word, text, Edge::Number)
                        .filter(is_chosen);
                    self.add_setting(text, one.as_slice());
                }
            }
        }
    }

    /// Where `step` differs from a dropped attempt in one number, or in what a variable is set to, and else only in its files.
    fn tuned<'s>(&'s self, step: &'s Step) -> Vec<(&'s Word, String)> {
        let is_dropped = |other: &Step| {
            self.rulings
                .get(&other.index())
                .is_some_and(|ruling| !ruling.kept)
        };
        let is_attempt = |other: &&Step| {
            other.id < step.id
                && other.evidence.succeeded()
                && other.key() == step.key()
                && is_dropped(other)
        };
        let ours = self.words_but_files(step);
        let difference = |attempt: &'s Step| {
            let (word, other) = only_difference(&ours, &self.words_but_files(attempt), |word| {
                word.text.clone()
            })?;
            let tokens = |word: &Word| -> Vec<String> {
                word.text
                    .split(|c: char| !c.is_alphanumeric() && !".%".contains(c))
                    .map(str::to_owned)
                    .collect()
            };
            let (own, tried) = only_difference(&tokens(word), &tokens(other), String::clone)?;
            let is_number = |text: &String| text.starts_with(|c: char| c.is_ascii_digit());
            let is_assigned =
                !step.line().parsed.sets.is_empty() && word.text.ends_with(&format!("={own}"));
            (is_number(&own) && is_number(&tried) || is_assigned).then_some((word, own))
        };
        self.recorded
            .iter()
            .rev()
            .filter(is_attempt)
            .take(ATTEMPTS)
            .filter_map(difference)
            .collect()
    }

    fn words_but_files<'s>(&self, step: &'s Step) -> Vec<&'s Word> {
        let is_file = |at: Location| {
            self.at_start(&at).is_some()
                || step.evidence.targets.contains(&at)
                || step.evidence.changes.iter().any(|it| it.at == at)
        };
        let words = step.line().parsed.words.iter();
        words
            .filter(|word| {
                !self
                    .program
                    .roots
                    .resolve_word(word, &step.evidence.cwd)
                    .is_some_and(is_file)
            })
            .collect()
    }
}

/// The one pair in which two lists of the same length differ.
fn only_difference<A: Clone>(
    ours: &[A],
    theirs: &[A],
    key: impl Fn(&A) -> String,
) -> Option<(A, A)> {
    let mut pairs = ours.iter().zip(theirs).filter(|(a, b)| key(a) != key(b));
    let (own, other) = pairs.next()?;
    (pairs.next().is_none() && ours.len() == theirs.len()).then(|| (own.clone(), other.clone()))
}
