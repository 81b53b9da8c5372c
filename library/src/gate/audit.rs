//! `verify --gate`: whether a skill in a library is what was promoted, and still meets the rules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use common::{display, shell};
use rayon::prelude::*;
use serde::Serialize;
use skill::contents::Origin;
use skill::{Files, RECEIPT_FILE, Receipt};
use verifier::Verdict;

use super::inspect::{Findings, lint_among};
use super::{Check, Refusal, VerifiedSkill, proof, signature};
use crate::git::Repository;
use crate::{Error, Result, Settings};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Audit {
    pub refusals: Vec<Refusal>,
    pub approver: Option<String>,
    /// The policy's name for the key that signed the receipt.
    pub signer: Option<String>,
    /// Nothing of it was proven at promotion either, and that was accepted.
    pub accepted_unverified: bool,
}

pub struct Auditor<'a> {
    /// From [`Settings::for_gate`].
    pub settings: &'a Settings,
    /// Every skill of the library, also those that are not verified this time.
    pub library: &'a [PathBuf],
}

impl Auditor<'_> {
    /// Gives each verified skill its audit.
    pub fn audit(&self, skills: &mut [VerifiedSkill]) -> Result<()> {
        let paths: Vec<PathBuf> = skills.iter().map(|skill| skill.path.clone()).collect();
        let audited: HashSet<&PathBuf> = paths.iter().collect();
        let others: Vec<PathBuf> = self
            .library
            .iter()
            .filter(|other| !audited.contains(other))
            .cloned()
            .collect();
        let linted = lint_among(self.settings, &paths, &others)?;
        skills
            .par_iter_mut()
            .zip(linted)
            .for_each(|(skill, mut findings)| {
                let mut audit = Audit::default();
                if let Err(error) = self.examine(skill, &mut findings, &mut audit) {
                    findings.refuse(Check::Receipt, error.sentence(), error.hints.join("; "));
                }
                skill.audit = Some(Audit {
                    refusals: findings.refusals,
                    ..audit
                });
            });
        Ok(())
    }

    fn examine(
        &self,
        skill: &VerifiedSkill,
        findings: &mut Findings,
        audit: &mut Audit,
    ) -> Result<()> {
        let policy = &self.settings.policy;
        let name = skill.name();
        let verdict = skill.verdict();
        let mut files = Files::read(&skill.path)?;
        let receipt = Receipt::of(&files);
        files.0.remove(Path::new(RECEIPT_FILE));
        // The names of whoever runs CI say nothing about the skill.
        findings.scan(
            self.settings,
            &files,
            &Origin {
                own_names: policy.public.then(Vec::new),
                ..Origin::default()
            },
        )?;
        let [folder, library] =
            [&*skill.path, skill.path.parent().unwrap_or(&skill.path)].map(argument);
        let promote = format!("`skillrec promote {folder} --to {library}`");
        let Some(receipt) = receipt?.filter(|receipt| receipt.name == name) else {
            return Err(Error::new("it was never promoted")
                .hint(format!("take it through the gate with {promote}")));
        };
        let mut edited = receipt.edited(&files);
        edited.extend(committed_litter(&skill.path, &files));
        if !edited.is_empty() {
            let undo = format!(
                "`skillrec rollback {name} --version {} --to {library}`",
                shell::quote(&receipt.version)
            );
            let reason = format!("it was edited after its promotion: {}", edited.join(", "));
            findings.refuse(
                Check::Receipt,
                reason,
                format!("make that a new version with {promote}, or undo it with {undo}"),
            );
        }
        if !policy.signers.lines().is_empty() {
            match signature::check(&receipt, policy.signers.lines()) {
                Ok(signer) => audit.signer = Some(signer),
                Err(error) => {
                    let remedy = error
                        .hints
                        .first()
                        .cloned()
                        .unwrap_or(format!("have a signer run {promote}"));
                    findings.refuse(Check::Signature, error.sentence(), remedy);
                }
            }
        }
        let is_unproven = matches!(verdict, Verdict::Partial | Verdict::Unverified);
        if (policy.require_pass && is_unproven)
            || (policy.replays > 0 && verdict == Verdict::Unverified)
        {
            let rule = if policy.require_pass {
                "require_pass"
            } else {
                "replays"
            };
            let reason = format!("the verdict is {verdict}, and skillrec.toml has `{rule}`");
            findings.refuse(
                Check::Policy,
                reason,
                "make every step run in a replay, or change the policy",
            );
        }
        findings
            .refusals
            .extend(proof::unmet_trials(policy, &name, receipt.trials.as_ref()));
        audit.accepted_unverified =
            verdict == Verdict::Unverified && receipt.verdict == verdict.to_string();
        audit.approver = receipt.approver;
        Ok(())
    }
}

/// A receipt leaves out what using a skill leaves behind, such as `__pycache__`. Committed, that
/// would reach every clone unchecked.
fn committed_litter(folder: &Path, files: &Files) -> Vec<String> {
    let real = skill::places::resolve(folder);
    let present = walkdir::WalkDir::new(&real)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let inner = |path: &Path| path.strip_prefix(&real).unwrap_or(path).to_owned();
    let is_litter =
        |path: &PathBuf| files.get(inner(path)).is_none() && inner(path) != Path::new(RECEIPT_FILE);
    let litter: Vec<PathBuf> = present
        .map(walkdir::DirEntry::into_path)
        .filter(is_litter)
        .collect();
    if litter.is_empty() {
        return Vec::new();
    }
    let tracked = Repository::around(&real)
        .and_then(|repository| repository.tracked(&real))
        .unwrap_or_default();
    litter
        .iter()
        .filter(|path| tracked.contains(path))
        .map(|path| inner(path).display().to_string())
        .collect()
}

/// A folder as a word of a command, in a form that is not taken for a draft's name.
fn argument(folder: &Path) -> String {
    let shown = display::path(folder);
    match shown.strip_prefix("~/") {
        Some(rest) => format!("~/{}", shell::quote(rest)),
        None if shown.contains('/') || shown == "." => shell::quote(&shown),
        None => shell::quote(&format!("./{shown}")),
    }
}
