//! The checks that only read the skill. Promotion and `verify --gate` share them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skill::contents::{self, Carried, Origin};
use skill::lint::{self, Linted, Rule, Severity};
use skill::privacy::Private;
use skill::{CHANGELOG_FILE, Files};
use verifier::cases::Suite;

use super::{Check, Checked, Refusal};
use crate::{Result, Settings};

/// One secret can be in every version of a file; more lines than this help nobody.
const MOST_OF_A_KIND: usize = 20;

const SECRET_REMEDY: &str = "revoke it, and put a variable or a dummy in its place; if it is no secret, add \
    '!VALUE' to `patterns` under [secrets] in skillrec.toml";

#[derive(Default)]
pub(super) struct Findings {
    pub(super) refusals: Vec<Refusal>,
    pub(super) warnings: Vec<String>,
}

impl Checked {
    pub(super) fn inspect(
        &mut self,
        settings: &Settings,
        source: &Path,
        copy: &Path,
        suite: &Suite,
    ) -> Result<()> {
        let mut others = self.library.folders()?;
        others.retain(|other| *other != self.path);
        let mut findings = lint_among(settings, &[copy.to_owned()], &others)?
            .pop()
            .unwrap_or_default();
        let homes = || {
            suite
                .cases
                .iter()
                .filter_map(|case| case.home.as_ref())
                .chain([&suite.home])
                .flatten()
        };
        let outside = homes()
            .chain(&suite.temp)
            .filter_map(|(_, entry)| entry.hash());
        let origin = Origin {
            workspace: crate::verify::options(settings, source).recorded_path,
            outside: outside.copied().collect::<HashSet<_>>(),
            own_names: settings.policy.public.then(own_names),
        };
        // The installed changelog is the one that goes on, so it is the one that must be clean.
        let mut shipped = self.files.clone();
        let changelog = self
            .installed
            .as_ref()
            .and_then(|installed| installed.get(CHANGELOG_FILE));
        shipped
            .0
            .extend(changelog.map(|file| (CHANGELOG_FILE.into(), file.clone())));
        self.carried = findings.scan(settings, &shipped, &origin)?;
        self.home = homes()
            .filter(|(_, entry)| !entry.is_dir())
            .map(|(path, _)| format!("~/{path}"))
            .collect();
        self.home.sort();
        self.home.dedup();
        let mut listed = std::collections::BTreeSet::new();
        let titles = suite
            .cassettes()
            .take(1)
            .flat_map(|cassette| &cassette.calls)
            .map(|call| call.title());
        self.cassettes = titles
            .filter(|title| listed.insert(title.clone()))
            .collect();
        self.refusals.extend(findings.refusals);
        self.warnings.extend(findings.warnings);
        Ok(())
    }
}

/// What lint finds in each of `skills`, as members of a library that also has `others`.
pub(super) fn lint_among(
    settings: &Settings,
    skills: &[PathBuf],
    others: &[PathBuf],
) -> Result<Vec<Findings>> {
    let mut options = settings.lint_options()?;
    // The gate's own scan goes deeper, and cannot be turned off.
    options.disabled.push(Rule::SECRET);
    let sort = |linted: Linted| {
        let mut sorted = Findings::default();
        for finding in linted.findings {
            match finding.severity {
                Severity::Error => sorted.refusals.push(Refusal::new(
                    Check::Lint,
                    finding.to_string(),
                    finding.remedy,
                )),
                Severity::Warning => sorted
                    .warnings
                    .push(format!("{finding}; {}", finding.remedy)),
            }
        }
        sorted
    };
    Ok(lint::check_among(skills, others, &options)
        .into_iter()
        .map(sort)
        .collect())
}

impl Findings {
    /// Opens every archive and git history in the skill, for secrets and private names. Gives the
    /// user's data in it.
    pub(super) fn scan(
        &mut self,
        settings: &Settings,
        files: &Files,
        origin: &Origin,
    ) -> Result<Vec<Carried>> {
        let contents = contents::survey(
            files,
            &skill::secrets::Finder::new(&settings.secret_patterns)?,
            origin,
        );
        let leaks = contents
            .leaks
            .iter()
            .map(|leak| format!("{}:{}: a secret ({})", leak.place, leak.line, leak.kind));
        self.refuse_each(Check::Secret, leaks, SECRET_REMEDY);
        for unread in &contents.unread {
            let reason = format!(
                "{} could not be searched for secrets: {}",
                unread.place, unread.why
            );
            if unread.past_limit {
                self.refuse(
                    Check::Secret,
                    reason,
                    "leave it out, or swap it for a sample",
                );
            } else {
                self.warnings.push(reason);
            }
        }
        let allowed = |value: &str| {
            settings
                .policy
                .publishable
                .iter()
                .any(|one| one.eq_ignore_ascii_case(value))
        };
        let private = contents
            .private
            .iter()
            .filter(|(found, _)| !allowed(&found.value));
        let private = private.map(|(found, place)| {
            format!(
                "the library is public, and {place} has the {} {}",
                found.kind, found.value
            )
        });
        self.refuse_each(
            Check::Policy,
            private,
            "replace it, or list it as `publishable` under [gate] in skillrec.toml",
        );
        Ok(contents.carried)
    }

    pub(super) fn refuse(
        &mut self,
        check: Check,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.refusals.push(Refusal::new(check, reason, remedy));
    }

    fn refuse_each(
        &mut self,
        check: Check,
        mut reasons: impl Iterator<Item = String>,
        remedy: &str,
    ) {
        reasons
            .by_ref()
            .take(MOST_OF_A_KIND)
            .for_each(|reason| self.refuse(check, reason, remedy));
        if let rest @ 1.. = reasons.count() {
            self.refuse(check, format!("{rest} more like these"), remedy);
        }
    }
}

fn own_names() -> Vec<Private> {
    let host = rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned();
    let home =
        dirs::home_dir().filter(|home| home.starts_with("/home") || home.starts_with("/Users"));
    let users = std::env::var("USER")
        .ok()
        .into_iter()
        .chain(home.and_then(|home| Some(home.file_name()?.to_str()?.to_owned())));
    let users = users.map(|value| Private {
        kind: "user name",
        value,
    });
    users
        .chain((host != "localhost").then_some(Private {
            kind: "private host name",
            value: host,
        }))
        .collect()
}
