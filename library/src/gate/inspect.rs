//! The checks that only read the skill.

use std::collections::HashSet;
use std::path::Path;

use skill::CHANGELOG_FILE;
use skill::contents::{self, Origin};
use skill::lint::{self, Rule, Severity};
use skill::privacy::Private;
use verifier::cases::Suite;

use super::{Check, Checked};
use crate::error::Result;
use crate::settings::Settings;

/// One secret can be in every version of a file; more lines than this help nobody.
const MOST_OF_A_KIND: usize = 20;

const SECRET_REMEDY: &str = "revoke it, and put a variable or a dummy in its place; if it is no secret, add \
    '!VALUE' to `patterns` under [secrets] in skillrec.toml";

impl Checked {
    pub(super) fn lint(&mut self, settings: &Settings, copy: &Path) -> Result<()> {
        let mut options = settings.lint_options()?;
        // The gate's own scan goes deeper, and cannot be turned off.
        options.disabled.push(Rule::SECRET);
        let mut others = if self.library.dir().exists() { skill::find(self.library.dir())? } else { Vec::new() };
        others.retain(|other| *other != self.path);
        for finding in lint::check_among(copy, &others, &options).findings {
            match finding.severity {
                Severity::Error => self.refuse(Check::Lint, finding.to_string(), finding.remedy),
                Severity::Warning => self.warnings.push(format!("{finding}; {}", finding.remedy)),
            }
        }
        Ok(())
    }

    /// Opens every archive and git history in the skill, for secrets, the user's data and private names.
    pub(super) fn look_inside(&mut self, settings: &Settings, source: &Path, suite: &Suite) -> Result<()> {
        let outside = suite.home.values().chain(suite.temp.values());
        let origin = Origin {
            workspace: crate::verify::options(settings, source).recorded_path,
            outside: outside.filter_map(snapshot::Entry::hash).copied().collect::<HashSet<_>>(),
            own_names: settings.policy.public.then(own_names),
        };
        // The installed changelog is the one that goes on, so it is the one that must be clean.
        let mut shipped = self.files.clone();
        let changelog = self.installed.as_ref().and_then(|installed| installed.get(CHANGELOG_FILE));
        shipped.0.extend(changelog.map(|file| (CHANGELOG_FILE.into(), file.clone())));
        let contents = contents::survey(&shipped, &settings.lint_options()?.secrets, &origin);

        let leaks = contents.leaks.iter().map(|leak| format!("{}:{}: a secret ({})", leak.place, leak.line, leak.kind));
        self.refuse_each(Check::Secret, leaks, SECRET_REMEDY);
        for unread in &contents.unread {
            let reason = format!("{} could not be searched for secrets: {}", unread.place, unread.why);
            if unread.past_limit {
                self.refuse(Check::Secret, reason, "leave it out, or swap it for a sample");
            } else {
                self.warnings.push(reason);
            }
        }
        let allowed = |value: &str| settings.policy.publishable.iter().any(|one| one.eq_ignore_ascii_case(value));
        let private = contents.private.iter().filter(|(found, _)| !allowed(&found.value));
        let private = private
            .map(|(found, place)| format!("the library is public, and {place} has the {} {}", found.kind, found.value));
        self.refuse_each(
            Check::Policy,
            private,
            "replace it, or list it as `publishable` under [gate] in skillrec.toml",
        );
        self.carried = contents.carried;
        Ok(())
    }

    fn refuse_each(&mut self, check: Check, mut reasons: impl Iterator<Item = String>, remedy: &str) {
        reasons.by_ref().take(MOST_OF_A_KIND).for_each(|reason| self.refuse(check, reason, remedy));
        if let rest @ 1.. = reasons.count() {
            self.refuse(check, format!("{rest} more like these"), remedy);
        }
    }
}

fn own_names() -> Vec<Private> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let home = dirs::home_dir().filter(|home| home.starts_with("/home") || home.starts_with("/Users"));
    let users = std::env::var("USER")
        .ok()
        .into_iter()
        .chain(home.and_then(|home| Some(home.file_name()?.to_str()?.to_owned())));
    let users = users.map(|value| Private { kind: "user name", value });
    users.chain((host != "localhost").then_some(Private { kind: "private host name", value: host })).collect()
}
