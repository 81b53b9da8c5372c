//! The plan: the one place where the user overrules skillrec. It lies beside the recording and survives redrafting.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use common::atomic::Access;
use prompts::words::Language;
use pruner::Decisions;
pub(crate) use pruner::is_flag;
use recorder::Recording;
use serde::{Deserialize, Serialize};

use crate::shell::trailing_comment;
use crate::{Error, Report, Result};

use crate::proposal::Proposal;

const FILE: &str = "plan.toml";
/// Version 2 adds the keys from `agent` on, and version 3 `proposal`.
const VERSION: u32 = 3;
/// What to list under `undo` to set the proposal aside.
const PROPOSAL: &str = "proposal";
/// Stands for the flag that suits a value best.
pub(crate) const ANY_FLAG: &str = "auto";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    version: u32,
    /// Empty for the recording's own.
    pub goal: String,
    /// Empty for the recording's name, or one made from the goal.
    pub name: String,
    pub keep: BTreeSet<usize>,
    pub drop: BTreeSet<usize>,
    pub ignore: Vec<String>,
    /// Ids of generalisations that are not to be made, and of cases and doubts that are struck out.
    pub undo: BTreeSet<String>,
    /// Values that rightly stay the same next time.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub fixed: BTreeSet<String>,
    /// The folder of the skill whose next version this is.
    pub version_of: Option<PathBuf>,
    /// The last step whose `# keep` or `# drop` was copied here, so that a later edit of the plan wins over it.
    marks_read: usize,
    /// The steps that are the agent's to do.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub agent: BTreeSet<usize>,
    /// Further recordings of the same task.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<String>,
    /// The language of the draft's words, where it is not the goal's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// The guessed values that the script is to work out by itself.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub confirmed: BTreeSet<String>,
    /// A flag for each recorded value. An empty flag makes the value no parameter, and `auto` leaves its name open.
    pub parameters: BTreeMap<String, String>,
    /// For a file of the start state, the file that takes its place in the skill's tests.
    pub samples: BTreeMap<String, PathBuf>,
    /// What skillrec 0.1 kept of a JSON answer. The brief shows them to the next author.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    proposals: Vec<toml::Table>,
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<toml::Table>,
    /// The files of a model, an agent or a person. They are judged again whenever the recording is drafted.
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<Proposal>,
}

/// What a `# comment` at the prompt says.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Remark<'a> {
    Keep,
    Drop,
    Agent,
    Note(&'a str),
}

impl<'a> Remark<'a> {
    pub(crate) fn of(command: &'a str) -> Option<Self> {
        let comment = trailing_comment(command)
            .1
            .filter(|comment| !comment.is_empty())?;
        // "# keep: the total" is a mark, and "# keep the header row" a note.
        let mark = comment
            .split([':', ',', '.', '!'])
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase();
        Some(match mark.as_str() {
            "keep" => Self::Keep,
            "drop" => Self::Drop,
            "agent" => Self::Agent,
            _ => Self::Note(comment),
        })
    }
}

impl Plan {
    pub fn path(recording_folder: &Path) -> PathBuf {
        recording_folder.join(FILE)
    }

    /// The stored plan, if there is one, with the marks typed since it was stored.
    pub fn load(recording_folder: &Path, recording: &Recording) -> Result<Self> {
        let path = Self::path(recording_folder);
        let fault = |why: String| Error::Plan {
            path: path.clone(),
            why,
        };
        if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            return Err(fault("it is larger than 64 MiB".to_owned()));
        }
        let text =
            common::text::read_if_present(&path).map_err(|error| fault(error.to_string()))?;
        let mut plan = text
            .map(|text| Self::parse(&text))
            .transpose()
            .map_err(fault)?
            .unwrap_or_default();
        plan.read_marks(recording);
        Ok(plan)
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let version = text
            .parse::<toml::Table>()
            .ok()
            .and_then(|table| table.get("version")?.as_integer());
        common::version::check(version.unwrap_or_default().unsigned_abs(), VERSION)
            .map_err(|newer| newer.to_string())?;
        let mut plan: Self =
            toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        if plan.version < VERSION {
            plan.migrate();
        }
        plan.version = VERSION;
        Ok(plan)
    }

    /// A mark on a line of its own is about the command before it.
    fn read_marks(&mut self, recording: &Recording) {
        let mut subject = None;
        for step in &recording.steps {
            let command = step.command.as_deref();
            if command.is_none_or(|command| !trailing_comment(command).0.is_empty()) {
                subject = Some(step.index);
            }
            match (
                command
                    .and_then(Remark::of)
                    .filter(|_| step.index > self.marks_read),
                subject,
            ) {
                (Some(Remark::Keep), Some(index)) => self.set(index, true),
                (Some(Remark::Drop), Some(index)) => self.set(index, false),
                (Some(Remark::Agent), Some(index)) => self.agent.extend([index]),
                _ => {}
            }
        }
        self.marks_read = recording.steps.len();
        self.version = VERSION;
    }

    /// What the plan says about pruning.
    pub(crate) fn decisions(&self) -> Decisions {
        Decisions {
            goal: self.goal.clone(),
            keep: self.keep.clone(),
            drop: self.drop.clone(),
            agent: self.agent.clone(),
            ignore: self.ignore.clone(),
            undo: self.undo.clone(),
            has_samples: !self.samples.is_empty(),
        }
    }

    /// The proposal, unless the user has set it aside.
    pub(crate) fn proposal(&self) -> Option<&Proposal> {
        self.proposal
            .as_ref()
            .filter(|_| !self.undo.contains(PROPOSAL))
    }

    pub fn has_proposal(&self) -> bool {
        self.proposal.is_some()
    }

    pub fn keep_proposal(&mut self, proposal: Proposal) {
        self.undo.remove(PROPOSAL);
        self.proposal = Some(proposal);
    }

    /// Takes in the latest reply of a model that skillrec 0.1 cached in `folder`, if the plan has no words yet.
    /// A file that is damaged was a miss then too.
    pub fn keep_cached_reply(&mut self, folder: &Path) {
        #[derive(Deserialize)]
        struct Cached {
            reply: toml::Table,
        }
        if self.words.is_some() || self.has_proposal() {
            return;
        }
        let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let latest = files.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        let cached =
            latest.and_then(|it| common::version::read_json(&it.path(), "version", 1u32).ok()?);
        self.words = cached.map(|cached: Cached| cached.reply);
    }

    /// What the plan asks of any author.
    pub(crate) fn hints(&self) -> Vec<String> {
        let parameters = self
            .parameters
            .iter()
            .map(|(value, flag)| match flag.as_str() {
                "" => format!("{value:?} is to be no input"),
                ANY_FLAG => format!("{value:?} is to be an input"),
                flag => format!("{value:?} is to be the input {flag}"),
            });
        let json = |table: &toml::Table| serde_json::json!(table).to_string();
        let proposals = self
            .proposals
            .iter()
            .map(|it| format!("proposed earlier, and accepted: {}", json(it)));
        let words = self
            .words
            .iter()
            .map(|it| format!("words that were proposed earlier: {}", json(it)));
        parameters.chain(proposals).chain(words).collect()
    }

    /// A note for each thing in the plan that the draft of `report` goes without.
    pub(crate) fn unmet(&self, report: &Report) -> Vec<String> {
        let Some(proposal) = self.proposal() else {
            let has_earlier = !self.proposals.is_empty() || self.words.is_some();
            let note = "what was proposed to skillrec 0.1 is not in this draft; `--show-prompt` shows it to the next author";
            return Vec::from_iter(has_earlier.then(|| note.to_owned()));
        };
        let has_script =
            proposal.has_command() || proposal.files.contains_key(pruner::script::SCRIPT);
        let is_taken = |value: &String| {
            report
                .parameters
                .iter()
                .any(|input| input.recorded == *value)
        };
        let unmet = self
            .parameters
            .iter()
            .filter(|(value, flag)| has_script && is_taken(value) == flag.is_empty());
        let note = |(value, _)| {
            format!(
                "the script is by {}, and only its author can change whether `{value}` is an input; `--undo {PROPOSAL}` goes back to the built-in one",
                proposal.author
            )
        };
        unmet.map(note).collect()
    }

    /// Of the proposals of version 2, a flag and a step for the agent have keys of their own.
    fn migrate(&mut self) {
        for proposed in self.proposals.clone() {
            let text = |key: &str| {
                proposed
                    .get(key)
                    .and_then(toml::Value::as_str)
                    .unwrap_or_default()
                    .to_owned()
            };
            let step = proposed
                .get("step")
                .and_then(|step| usize::try_from(step.as_integer()?).ok());
            match (text("kind").as_str(), step) {
                ("flag", _) if !self.undo.contains(&format!("value:{}", text("value"))) => {
                    self.parameters.entry(text("value")).or_insert(text("flag"));
                }
                ("agent", Some(step)) if !self.undo.contains(&format!("agent:{step}")) => {
                    self.agent.insert(step);
                }
                _ => {}
            }
        }
    }

    pub(crate) fn language_for(&self, goal: &str) -> Language {
        self.language.unwrap_or_else(|| Language::of(goal))
    }

    /// Asks for a flag, given as `VALUE=--flag` or as the value alone.
    pub fn ask_for(&mut self, param: &str) {
        let (value, flag) = param
            .rfind("=--")
            .map_or((param, ANY_FLAG), |at| (&param[..at], &param[at + 1..]));
        self.fixed.remove(value);
        self.confirmed.remove(value);
        self.parameters.insert(value.to_owned(), flag.to_owned());
    }

    pub fn set(&mut self, step: usize, kept: bool) {
        let (to, from) = if kept {
            (&mut self.keep, &mut self.drop)
        } else {
            (&mut self.drop, &mut self.keep)
        };
        to.insert(step);
        from.remove(&step);
    }

    /// What is wrong with the plan as a plan for `recording`.
    pub fn fault(&self, recording: &Recording) -> Option<String> {
        let count = recording.steps.len();
        if let Some(step) = self
            .keep
            .union(&self.drop)
            .chain(&self.agent)
            .find(|step| !(1..=count).contains(step))
        {
            return Some(format!(
                "there is no step {step}: the recording has steps 1 to {count}"
            ));
        }
        if let Some(step) = self.keep.intersection(&self.drop).next() {
            return Some(format!("step {step} is both kept and dropped"));
        }
        if let Some(flag) = self
            .parameters
            .values()
            .find(|flag| !flag.is_empty() && *flag != ANY_FLAG && !is_flag(flag))
        {
            return Some(format!(
                "`{flag}` cannot be a flag: write one such as `--input-file` that the script does not have already"
            ));
        }
        let why = skill::name::check(&self.name)
            .err()
            .filter(|_| !self.name.is_empty())?;
        Some(format!("`{}` cannot be a skill's name: {why}", self.name))
    }

    /// Writes the plan unless the file already says the same, so that the user's own comments stay.
    pub fn save(&self, recording_folder: &Path) -> Result<()> {
        let path = Self::path(recording_folder);
        if common::text::read(&path).is_ok_and(|text| Self::parse(&text).as_ref() == Ok(self)) {
            return Ok(());
        }
        let stored = Self {
            version: VERSION,
            ..self.clone()
        };
        let body = toml::to_string(&stored).map_err(|error| Error::Plan {
            path: path.clone(),
            why: error.to_string(),
        })?;
        common::atomic::write(
            &path,
            format!("{}{body}", prompts::draft::PLAN_HEADER),
            Access::Private,
        )
        .map_err(Error::file(path))
    }
}

#[cfg(test)]
mod tests {
    use recorder::Step;

    use super::*;

    const FROZEN_V1: &str = r#"version = 1
goal = "合计"
name = "totals"
keep = [1]
drop = [2]
ignore = ["*.log"]
undo = ["runbook"]
marks_read = 2

[parameters]
"sales.csv" = "--sales"

[samples]
"sales.csv" = "/data/sample.csv"
"#;

    fn recording(commands: &[&str]) -> Recording {
        let step = |(at, text): (usize, &&str)| Step {
            index: at + 1,
            command: Some(text.to_string()),
            ..Step::default()
        };
        Recording {
            steps: commands.iter().enumerate().map(step).collect(),
            ..Recording::default()
        }
    }

    #[test]
    fn version_1_reads_whole_however_an_editor_saved_it() {
        let plan = Plan::parse(FROZEN_V1).unwrap();
        assert_eq!(
            toml::to_string(&plan).unwrap(),
            FROZEN_V1.replace("version = 1", "version = 3")
        );
        assert_eq!(
            Plan::parse(&format!("\u{feff}\r\n{}", FROZEN_V1.replace('\n', "\r\n"))).unwrap(),
            plan
        );
        assert!(
            Plan::parse("version = 4\nnew = 1")
                .unwrap_err()
                .contains("newer skillrec")
        );
        assert!(
            Plan::parse("Keep = [1]")
                .unwrap_err()
                .contains("unknown field `Keep`")
        );
    }

    #[test]
    fn version_2_loses_nothing_and_its_proposals_become_hints() {
        let frozen = include_str!("frozen/plan-v2.toml");
        let plan = Plan::parse(frozen).unwrap();
        let mut wanted: toml::Table = frozen.parse().unwrap();
        wanted.extend(toml::toml! {
            version = 3
            agent = [2, 3]
            parameters = { city = "auto", models = "--folder" }
        });
        assert_eq!(toml::Table::try_from(&plan).unwrap(), wanted);
        assert_eq!(Plan::parse(&toml::to_string(&plan).unwrap()).unwrap(), plan);
        let hints = plan.hints().join("\n");
        for part in [
            "sort -u a",
            "test -s a",
            "echo ${name}s",
            "Equal rows",
            "The model exists.",
        ] {
            assert!(hints.contains(part), "{part}");
        }
    }

    #[test]
    fn version_3_reads_whole() {
        let frozen = include_str!("frozen/plan-v3.toml");
        let plan = Plan::parse(frozen).unwrap();
        assert_eq!(
            toml::Table::try_from(&plan).unwrap(),
            frozen.parse().unwrap()
        );
        assert_eq!(plan.proposal().unwrap().files["assets/mark.bin"], [0xff, 0]);
    }

    #[test]
    fn typed_marks_are_copied_once_so_that_an_edit_overrules_them() {
        let recording = recording(&[
            "wc a # KEEP: total",
            "rm b",
            "# drop",
            "ls # keep the header",
        ]);
        let folder = tempfile::tempdir().unwrap();
        let mut plan = Plan::load(folder.path(), &recording).unwrap();
        assert_eq!((&plan.keep, &plan.drop), (&[1].into(), &[2].into()));
        plan.keep.clear();
        plan.save(folder.path()).unwrap();
        assert_eq!(Plan::load(folder.path(), &recording).unwrap(), plan);
        plan.set(9, true);
        assert!(plan.fault(&recording).unwrap().contains("no step 9"));
    }

    #[test]
    fn a_reply_that_the_first_release_cached_reaches_the_next_author() {
        let folder = tempfile::tempdir().unwrap();
        let cached = r#"{"version":1,"reply":{"title":"Sort the names","steps":{"1":"Sort"}}}"#;
        std::fs::write(folder.path().join("0af3.json"), cached).unwrap();
        let mut plan = Plan::default();
        plan.keep_cached_reply(folder.path());
        assert!(plan.hints().concat().contains("Sort the names"));
    }
}
