//! What promotion adds to the checked files: the version, the changelog's entry and the receipt.

use std::path::Path;

use skill::version::{self, Bump, Version};
use skill::{
    Approval, CHANGELOG_FILE, Fault, File, Files, RECEIPT_FILE, Receipt, SKILL_FILE, changelog,
};
use verifier::Verdict;

use super::{Check, Checked};
use crate::behaviour::{self, Aspect};
use crate::error::{Error, Result};

/// In hundredths. Beyond this, an update of SKILL.md gets a warning.
const MOST_GROWTH: usize = 30;

impl Checked {
    /// Compares with what is installed, and chooses the version.
    pub(super) fn plan_release(&mut self) -> Result<()> {
        let stated = |files: &Files| version::read(&files.text(SKILL_FILE)?);
        let old_version = self.installed.as_ref().and_then(stated);
        let old_receipt = self
            .installed
            .as_ref()
            .and_then(|installed| Receipt::of(installed).ok().flatten());
        let latest = old_version
            .clone()
            .max(self.library.latest_kept(&self.name)?);
        if let Some((installed, previous)) = self.installed.as_ref().zip(self.previous.as_ref()) {
            let comparable = old_version
                .as_ref()
                .and_then(|old| with_version(&self.files, old).ok());
            self.differences = comparable
                .as_ref()
                .unwrap_or(&self.files)
                .differences(previous);
            self.behaviour = behaviour::changes(previous, &self.files);
            self.behaviour
                .retain(|change| change.aspect < Aspect::Result);
            self.replaces = Some(
                old_version
                    .as_ref()
                    .map_or("unversioned".to_owned(), Version::to_string),
            );
            let edited = old_receipt
                .as_ref()
                .map(|receipt| receipt.edited(installed))
                .unwrap_or_default();
            if !edited.is_empty()
                && !self.differences.is_empty()
                && installed.digest() != self.source_digest
            {
                let files = edited.join(", ");
                self.warnings.push(format!(
                    "the installed {files} was edited by hand; that copy goes to the history"
                ));
            }
            let [old, new] = [previous, comparable.as_ref().unwrap_or(&self.files)]
                .map(|files| skill::tokens(&files.text(SKILL_FILE).unwrap_or_default()));
            if new * 100 > old * (100 + MOST_GROWTH) {
                let growth = (new - old) * 100 / old.max(1);
                self.warnings.push(format!(
                    "{SKILL_FILE} grows by {growth}%, from about {old} tokens to {new}"
                ));
            }
            let as_proven = |receipt: &Receipt| {
                receipt.verdict == self.verdict.to_string()
                    && receipt.accepted_partial == self.partial_digest()
                    && (receipt.trials.is_some() || self.trials.is_none())
                    && self.approver.accepts(receipt)
            };
            self.unchanged = self.differences.is_empty()
                && edited.is_empty()
                && old_receipt.as_ref().is_some_and(as_proven)
                && stated(&self.files) <= old_version.clone().max(Some(Version::new(1, 0, 0)));
        }
        self.version = match old_version.filter(|_| self.unchanged) {
            Some(same) => same,
            None => version::next(latest.as_ref(), self.bump(), stated(&self.files)),
        };
        if let Err(fault) = with_version(&self.files, &self.version)
            && !self
                .refusals
                .iter()
                .any(|refusal| refusal.check == Check::Lint)
        {
            self.refuse(Check::Lint, format!("{SKILL_FILE}, {fault}"), fault.remedy);
        }
        Ok(())
    }

    fn bump(&self) -> Bump {
        let acts = |path: &Path| path.starts_with("scripts") || path.starts_with("assets");
        if self.breaks {
            Bump::Major
        } else if self.installed.is_none()
            || self
                .differences
                .iter()
                .any(|changed| acts(changed.path.as_ref()))
        {
            Bump::Minor
        } else {
            Bump::Patch
        }
    }

    /// Installs the checked files. `message` leads the changelog's entry.
    pub fn install(&self, approval: Approval, message: Option<&str>) -> Result<()> {
        if let Some(refusal) = self.refusals.first() {
            return Err(Error::new(format!("the gate refused `{}`", self.name))
                .because(&refusal.reason)
                .hint(&refusal.remedy));
        } else if self.unchanged {
            return self.library.make_link(&self.name).map(drop);
        }
        if let Some(secret) = skill::secrets::find(message.unwrap_or_default()).first() {
            return Err(Error::new(format!(
                "the changelog's line holds a secret: {}",
                secret.kind
            ))
            .hint("leave it out"));
        }
        let mut files = with_version(&self.files, &self.version)?;
        let now = jiff::Timestamp::now();
        let replaces = self.installed.as_ref().map(Files::id);
        let mut receipt = Receipt {
            format: Receipt::FORMAT,
            name: self.name.clone(),
            version: self.version.to_string(),
            promoted: now.round(jiff::Unit::Second)?,
            approval,
            verdict: self.verdict.to_string(),
            accepted_partial: self.partial_digest(),
            overruled: self.overruled(),
            sandbox: self
                .verification
                .as_ref()
                .and_then(|report| report.sandbox)
                .map_or("unused".into(), |kind| kind.to_string()),
            tools: self.tools.clone(),
            checked: self.source_digest,
            digest: files.digest(),
            files: Receipt::hashes(&files),
            replaces,
            author: skill::manifest::Manifest::of(&files)?.and_then(|manifest| manifest.author),
            approver: None,
            trials: self.trials.clone(),
            signature: None,
        };
        self.approver.sign(&mut receipt)?;
        let earlier = self
            .installed
            .iter()
            .chain([&self.files])
            .find_map(|files| files.text(CHANGELOG_FILE));
        let log = changelog::add(
            earlier.as_deref(),
            &self.version,
            now,
            &self.changelog_items(message),
        );
        files.0.insert(CHANGELOG_FILE.into(), File::new(log));
        files
            .0
            .insert(RECEIPT_FILE.into(), File::new(receipt.render()));
        self.library.install(&self.name, &files, replaces)
    }

    fn partial_digest(&self) -> Option<String> {
        self.verification.as_ref()?.partial_digest.clone()
    }

    fn overruled(&self) -> Vec<String> {
        let reports = self.verification.iter();
        reports.flat_map(|it| it.overruled.clone()).collect()
    }

    fn changelog_items(&self, message: Option<&str>) -> Vec<String> {
        let mut items: Vec<String> = message.map(str::to_owned).into_iter().collect();
        if self.breaks {
            items.push("Breaking: the cases of the version before no longer pass.".into());
        }
        items.extend(
            self.retired
                .iter()
                .map(|case| format!("The case {case} was retired.")),
        );
        let (tests, rest): (Vec<_>, Vec<_>) = self
            .differences
            .iter()
            .partition(|changed| changed.path.starts_with("tests/"));
        items.extend(
            rest.iter()
                .map(|changed| format!("{} was {}.", changed.path, changed.how.word())),
        );
        items.extend((!tests.is_empty()).then(|| "The test cases were changed.".to_owned()));
        items.extend(
            self.installed
                .is_none()
                .then(|| "Added to the library.".to_owned()),
        );
        items.push(
            match self
                .verification
                .as_ref()
                .filter(|_| self.verdict == Verdict::Partial)
            {
                Some(report) => format!(
                    "Verdict: partial, accepted ({} of {} steps ran).",
                    report.steps_run, report.steps
                ),
                None => format!("Verdict: {}.", self.verdict),
            },
        );
        items
    }
}

fn with_version(files: &Files, version: &Version) -> std::result::Result<Files, Fault> {
    let mut files = files.clone();
    let skill_md = files.0.entry(SKILL_FILE.into()).or_default();
    skill_md.content =
        version::set(&String::from_utf8_lossy(&skill_md.content), version)?.into_bytes();
    Ok(files)
}
