//! Reports for CI: JUnit XML, a Markdown summary and GitHub annotations.

use std::fs::OpenOptions;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

use library::behaviour::Change;
use library::gate::VerifiedSkill;
use library::git::Repository;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;
use verifier::{CaseReport, Verdict};

use crate::error::{Error, Result, Status};
use crate::output::verification as show;
use crate::ui;

/// GitHub drops a step's summary whole if it is over 1 MiB.
const MOST_DETAIL: usize = 150_000;
const MOST_DIFF: usize = 6000;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports for CI")]
pub(super) struct Outputs {
    /// Write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Append a Markdown summary to this file, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Print GitHub Actions annotations
    #[arg(long)]
    github: bool,
}

#[derive(Serialize)]
struct Page {
    tally: String,
    skills: Vec<Skill>,
}

#[derive(Serialize)]
struct Skill {
    name: String,
    path: String,
    verdict: Verdict,
    why: String,
    /// Everything that went wrong, while the summary has room for it.
    detail: String,
    tests: Vec<Test>,
    changes: Vec<Change>,
    /// How many changes there was no room for.
    more_changes: usize,
}

#[derive(Serialize)]
struct Test {
    name: String,
    seconds: String,
    /// JUnit's word for how it did not pass.
    outcome: Option<&'static str>,
    message: String,
    detail: String,
}

impl Outputs {
    /// Runs `print`, which shows the report, and adds the outputs that were asked for.
    pub(super) fn around(
        &self,
        checked: &[VerifiedSkill],
        json: bool,
        print: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let emit = |line: String| match (self.github, json) {
            (false, _) => {}
            (true, false) => ui::out!("{line}"),
            (true, true) => ui::note!("{line}"),
        };
        // The report quotes what scripts printed, and the runner would obey a workflow command in
        // it.
        let token = format!("skillrec-{:016x}", RandomState::new().hash_one(()));
        emit(format!("::stop-commands::{token}"));
        let printed = print();
        emit(format!("::{token}::"));
        checked.iter().flat_map(annotations).for_each(emit);
        if let Some(file) = &self.junit {
            write(
                file,
                OpenOptions::new().write(true).truncate(true),
                include_str!("junit.xml"),
                checked,
            )?;
        }
        if let Some(file) = &self.summary {
            write(
                file,
                OpenOptions::new().append(true),
                include_str!("summary.md"),
                checked,
            )?;
        }
        printed
    }
}

fn write(
    file: &Path,
    how: &mut OpenOptions,
    template: &str,
    checked: &[VerifiedSkill],
) -> Result<()> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let text = environment.render_str(template, Serde(&page(checked)))? + "\n";
    (file.parent().map_or(Ok(()), std::fs::create_dir_all))
        .and_then(|()| how.create(true).open(file)?.write_all(text.as_bytes()))
        .map_err(|cause| Error::new(format!("cannot write {}", ui::path(file))).because(cause))
}

/// Text that XML can carry.
fn plain(text: &str) -> String {
    ui::text(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn one_line(text: &str) -> String {
    plain(&ui::line(text, 300))
}

fn page(checked: &[VerifiedSkill]) -> Page {
    let mut room = MOST_DETAIL;
    let skills = checked.iter().map(|skill| {
        let tests = tests(skill);
        let wrong = tests
            .iter()
            .filter(|test| matches!(test.outcome, Some("failure" | "error")));
        let mut detail: String = wrong
            .map(|test| format!("{}: {}\n{}\n", test.name, test.message, test.detail))
            .collect();
        detail.truncate(detail.floor_char_boundary(room));
        room -= detail.len();
        let shown = |change: &Change| {
            let mut diff = plain(&change.diff);
            diff.truncate(diff.floor_char_boundary(room.min(MOST_DIFF)));
            let text = one_line(&change.text);
            room = room.checked_sub(diff.len() + text.len())?;
            Some(Change {
                aspect: change.aspect,
                text,
                diff,
            })
        };
        let changes: Vec<Change> = skill.changes.iter().map_while(shown).collect();
        let more_changes = skill.changes.len() - changes.len();
        let name = one_line(&skill.name());
        let path = one_line(&ui::path(&skill.path));
        let why = one_line(&show::why(skill));
        Skill {
            name,
            path,
            verdict: skill.verdict(),
            why,
            detail: detail.trim_end().into(),
            tests,
            changes,
            more_changes,
        }
    });
    Page {
        tally: show::tally(checked),
        skills: skills.collect(),
    }
}

/// A test for each case, and one for the verdict where no failed case explains the exit status.
fn tests(skill: &VerifiedSkill) -> Vec<Test> {
    let of_case = |case: &CaseReport| Test {
        name: one_line(&case.name),
        seconds: format!("{:.3}", case.seconds),
        outcome: match case.verdict {
            Verdict::Pass | Verdict::Partial => None,
            Verdict::Unverified => Some("skipped"),
            Verdict::Fail => Some("failure"),
        },
        message: one_line(&message(case)),
        detail: plain(
            &anstream::adapter::strip_str(&show::mismatches(case, 20).join("\n")).to_string(),
        ),
    };
    let mut tests: Vec<_> = skill
        .result
        .iter()
        .flat_map(|report| &report.cases)
        .map(of_case)
        .collect();
    let is_unproven = skill.result.as_ref().map_or(true, |report| {
        library::verify::status(report) != Status::Success
    });
    if is_unproven
        && skill.status() != Status::Success
        && tests.iter().all(|test| test.outcome != Some("failure"))
    {
        let detail = skill.result.as_ref().map_or_else(
            |error| error.hints.join("\n"),
            |report| report.notes.join("\n"),
        );
        let message = one_line(&format!("{}: {}", skill.verdict(), show::why(skill)));
        tests.push(Test {
            name: "verdict".into(),
            seconds: "0".into(),
            outcome: Some("error"),
            message,
            detail: plain(&detail),
        });
    }
    tests.extend(skill.refusals().iter().map(|refusal| Test {
        name: "gate".into(),
        seconds: "0".into(),
        outcome: Some("error"),
        message: one_line(&refusal.reason),
        detail: plain(&refusal.remedy),
    }));
    tests
}

fn message(case: &CaseReport) -> String {
    let first = case
        .mismatches
        .first()
        .map(|mismatch| format!("{}: {}", mismatch.path, mismatch.summary));
    first.or(case.note.clone()).unwrap_or_default()
}

fn annotations(skill: &VerifiedSkill) -> Vec<String> {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let wrong = tests(skill)
        .into_iter()
        .filter(|test| matches!(test.outcome, Some("failure" | "error")));
    wrong
        .map(|test| {
            let file = match &skill.result {
                Ok(_)
                    if test.outcome == Some("failure")
                        && test.name != verifier::verify::DOCUMENTED =>
                {
                    "scripts/run.sh"
                }
                Err(error) if error.message.contains("cases.yaml") => "tests/cases.yaml",
                _ => skill::SKILL_FILE,
            };
            let file = from_repository_top(&skill.path.join(file));
            let title = format!("{}: {}", one_line(&skill.name()), test.name);
            let text = format!("{}\n{}", test.message, test.detail);
            format!(
                "::error file={},title={}::{}",
                property(&file),
                property(&title),
                data(text.trim_end())
            )
        })
        .collect()
}

/// GitHub places an annotation by its path from the top of the repository, wherever the job runs.
fn from_repository_top(file: &Path) -> String {
    let real = skill::places::resolve(file);
    let inside = Repository::around(&real)
        .ok()
        .and_then(|it| real.strip_prefix(it.top()).ok().map(Path::to_owned));
    ui::path(inside.as_deref().unwrap_or(file))
}
