//! The project has grown: an edited file has unrelated lines, and there is one more file like those that were edited.

use std::collections::BTreeMap;

use snapshot::RelPath;
use verifier::cases::Rule;
use verifier::outcome::{ANY_ORDER, escape};

use crate::Result;
use crate::edits::{Edit, Writer, name_of};
use crate::facts::{Facts, has_ending};
use crate::finding::{Answer, Doubt, DoubtKind};
use crate::forms::{self, Kind};
use crate::occasion::{Occasion, Tried};
use crate::runs::Judge;

const MOST_FILES: usize = 10;
const LIKE_FILES: usize = 3;
const ENTRY: &str = "unrelated-package ";
const WITH_SLASHES: [&str; 18] = [
    "c", "cc", "cpp", "cs", "dart", "go", "gradle", "h", "hpp", "java", "js", "jsx", "kt", "php",
    "rs", "swift", "ts", "tsx",
];
const WITHOUT_COMMENTS: [&str; 9] = [
    "csv", "html", "json", "jsonl", "plist", "sql", "svg", "tsv", "xml",
];

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    Ok(Vec::from_iter(
        unrelated_lines(judge)?.into_iter().chain(like_file(judge)?),
    ))
}

/// The lines that an edited file gains.
struct Gain {
    /// After the first line, unless that is the edited one.
    early: Option<String>,
    /// At the end, up to the old version that follows.
    late: String,
    version: Option<(String, String)>,
}

impl Gain {
    fn of(edit: &Edit, facts: &Facts) -> Option<Self> {
        let before = edit.before.as_ref()?;
        // A file that is nothing but the value may as well be written whole.
        let is_more = edit
            .pairs()
            .all(|pair| before.trim().len() > pair.old.len() + 1);
        let has_comments =
            !has_ending(&edit.path, &WITHOUT_COMMENTS) && !before.starts_with(['{', '<']);
        if !(edit.is_in_place()
            && is_more
            && has_comments
            && before.ends_with('\n')
            && edit.after.ends_with('\n'))
        {
            return None;
        }
        let mark = if has_ending(&edit.path, &WITH_SLASHES) {
            "//"
        } else {
            "#"
        };
        let versions = facts.given().filter(|input| input.kind == Kind::Version);
        // Where the old value is an input too, the task is to replace it everywhere.
        let is_own = |old: &String| {
            forms::holds(before, old) && facts.given().all(|input| input.recorded != *old)
        };
        let replaced = versions
            .flat_map(|input| &input.replaced)
            .find(|it| is_own(&it.old));
        let is_first_free = edit.hunks.first()?.at > 0 && !before.lines().next()?.ends_with('\\');
        Some(Self {
            early: is_first_free.then(|| format!("{mark} An unrelated line.")),
            late: format!("{mark} {ENTRY}"),
            version: replaced.map(|it| (it.old.clone(), it.by.clone())),
        })
    }

    fn added_to(&self, text: &str, version: &str, end: &str) -> String {
        let (first, rest) = text.split_at(text.find('\n').map_or(0, |at| at + 1));
        let early = self
            .early
            .as_ref()
            .map_or(String::new(), |line| format!("{line}{end}"));
        [first, &early, rest, &self.late, version, end].concat()
    }
}

fn unrelated_lines(judge: &Judge) -> Result<Option<Tried>> {
    let facts = judge.facts;
    let gains = facts
        .edits
        .iter()
        .filter_map(|edit| Some((edit.name(), (edit, Gain::of(edit, facts)?))));
    let gains: BTreeMap<String, (&Edit, Gain)> = gains.take(MOST_FILES).collect();
    if gains.is_empty() {
        return Ok(None);
    }
    let end = |edit: &Edit| {
        if edit.after.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    };
    let mut state = judge.state();
    for (edit, gain) in gains.values() {
        let version = gain.version.as_ref().map_or("any", |(old, _)| old);
        let text = gain.added_to(
            edit.before.as_deref().unwrap_or_default(),
            version,
            end(edit),
        );
        state.write(&edit.path, &text, &edit.path)?;
    }
    let names: Vec<&str> = gains.keys().map(String::as_str).collect();
    let about = format!("there are unrelated lines in {}", names.join(", "));
    let mut occasion = Occasion::new("unrelated-lines", "with unrelated lines", about).passing();
    occasion.case.expected = Some(judge.recorded_outcome().rewritten(|path, text| {
        let gain = gains.get(path).filter(|_| !text.starts_with(ANY_ORDER));
        let with = |(edit, gain): &(&Edit, Gain)| {
            gain.added_to(text, "{{@token}}", &escape(end(edit).as_bytes()))
        };
        Some((path.to_owned(), gain.map_or(text.to_owned(), with)))
    }));
    state.begin(&mut occasion.case)?;

    let mut tried = judge.expect(&occasion, &[])?;
    let supplied = crate::occasion::supplied(&tried.case);
    let changed = gains.iter().find_map(|(path, (_, gain))| {
        let (old, new) = gain.version.as_ref().filter(|_| !supplied.contains(path))?;
        tried
            .outcome
            .text(path)?
            .contains(&format!("{ENTRY}{new}"))
            .then_some((path, old))
    });
    if let Some((path, old)) = changed {
        let why =
            format!("it also changes an unrelated entry in {path} that happens to have `{old}`");
        let cure = "let the script edit only the place that it means";
        tried.doubts.push(Doubt::new(
            DoubtKind::UnrelatedEntry,
            "unrelated-entry",
            why,
            cure,
        ));
    }
    Ok(Some(tried))
}

fn like_file(judge: &Judge) -> Result<Option<Tried>> {
    let copies = like_files(judge.facts);
    let described = |(edit, copy): &(&Edit, RelPath)| format!("{copy} is a copy of {}", edit.path);
    let about: Vec<String> = copies.iter().map(described).collect();
    if about.is_empty() {
        return Ok(None);
    }
    let mut occasion = Occasion::new("like-file", "with one more file", about.join(", ")).passing();
    let mut state = judge.state();
    for (edit, copy) in &copies {
        state.write(copy, edit.before.as_deref().unwrap_or_default(), &edit.path)?;
        let (path, text) = (name_of(copy), String::new());
        occasion.case.rules.push(Rule::Writes { path, text });
    }
    state.begin(&mut occasion.case)?;
    let mut tried = judge.insist(&occasion)?;
    // The list of files may be meant, so leaving a copy alone refutes nothing.
    if let Answer::Refuted { stderr, .. } = &tried.answer {
        let is_left = |(_, copy): &&(&Edit, RelPath)| tried.outcome.text(&name_of(copy)).is_none();
        let (edit, copy) = copies.iter().find(is_left).unwrap_or(&copies[0]);
        let why = format!(
            "it edits files like {}, but not a new one such as {copy}",
            edit.path
        );
        if stderr.is_empty() {
            let cure = "let the script look for the files";
            let doubt = Doubt::new(DoubtKind::LikeFile, "like-file", why.clone(), cure);
            tried.doubts.push(doubt);
        }
        tried.answer = Answer::Unproven { why };
    }
    Ok(Some(tried))
}

/// Edited files, each with a new path that differs from its own in one name. Either a wildcard of the commands fits that,
/// or several files whose paths differ there got the same edit.
fn like_files<'a>(facts: &'a Facts) -> Vec<(&'a Edit, RelPath)> {
    let mut groups: BTreeMap<(String, Vec<&str>), Vec<&Edit>> = BTreeMap::new();
    for edit in facts.edits.iter().filter(|edit| edit.is_in_place()) {
        let mut tokens: Vec<&str> = edit.pairs().map(|pair| pair.new.as_str()).collect();
        tokens.dedup();
        let path = edit.path.to_string();
        let names: Vec<&str> = path.split('/').collect();
        for (at, name) in names.iter().enumerate() {
            let is_file = at + 1 == names.len();
            let ending = name
                .rfind('.')
                .filter(|_| is_file)
                .map_or("", |dot| &name[dot..]);
            let mut pattern = names.clone();
            let other = format!("zz-new{ending}");
            pattern[at] = &other;
            if !is_file || !ending.is_empty() {
                groups
                    .entry((pattern.join("/"), tokens.clone()))
                    .or_default()
                    .push(edit);
            }
        }
    }
    let largest = groups.iter().max_by_key(|(_, edits)| edits.len());
    let largest = largest.filter(|(_, edits)| edits.len() >= LIKE_FILES);
    let matched = groups.iter().filter(|((copy, _), edits)| {
        facts.wildcards.is_match(copy) && edits[0].writer == Writer::Command
    });
    let chosen: BTreeMap<&String, &Edit> = (largest.into_iter().chain(matched))
        .map(|((copy, _), edits)| (copy, edits[0]))
        .collect();
    let path = |(copy, edit): (&String, &'a Edit)| Some((edit, RelPath::new(copy).ok()?));
    chosen
        .into_iter()
        .filter_map(path)
        .take(MOST_FILES)
        .collect()
}
