//! The gate. [`check`] reads a skill once and judges those bytes; [`Checked::install`] installs the
//! same bytes. Neither prints or asks, so any front end can use them.

mod audit;
mod inspect;
mod proof;
mod release;
mod signature;
mod verified;

use std::path::{Path, PathBuf};

use serde::Serialize;
use skill::contents::Carried;
use skill::places::resolve;
use skill::version::Version;
use skill::{Difference, Document, Files, RECEIPT_FILE, Receipt, SKILL_FILE};
use verifier::sandbox::Scratch;
use verifier::{Report, Verdict};

pub use audit::{Audit, Auditor};
pub use verified::VerifiedSkill;

use crate::behaviour::Change;
use crate::drafts::Rejection;
use crate::error::{Error, Result, Status};
use crate::git::Repository;
use crate::settings::Settings;
use crate::{Library, calls};

/// What the user lets through that the gate would refuse.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Allowances {
    pub accept_partial: bool,
    pub accept_unverified: bool,
    pub accept_break: bool,
}

/// The check that refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Review,
    Lint,
    Secret,
    Verify,
    Partial,
    Unverified,
    Break,
    /// It calls a skill that is missing, or breaks one that calls it.
    Calls,
    Policy,
    /// It was never promoted, or was edited since.
    Receipt,
    Signature,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Refusal {
    pub check: Check,
    pub reason: String,
    pub remedy: String,
}

impl Refusal {
    fn new(check: Check, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            check,
            reason: reason.into(),
            remedy: remedy.into(),
        }
    }
}

/// A skill that has been through the gate's checks. It may be installed if there are no `refusals`.
#[derive(Debug, Serialize)]
pub struct Checked {
    pub name: String,
    /// Where it goes.
    pub path: PathBuf,
    pub link: Option<PathBuf>,
    #[serde(serialize_with = "as_text")]
    pub version: Version,
    /// The installed version, or `unversioned`; `None` if the skill is new to the library.
    pub replaces: Option<String>,
    /// The library already has these very files.
    pub unchanged: bool,
    pub verdict: Verdict,
    pub refusals: Vec<Refusal>,
    pub warnings: Vec<String>,
    /// The user's files that the skill carries.
    pub carried: Vec<Carried>,
    /// Against the installed version, apart from the version field.
    pub differences: Vec<Difference>,
    /// What an update changes in the flags, steps, effects and needs that the manifests list.
    pub behaviour: Vec<Change>,
    /// The files from the home folder that its cases carry.
    pub home: Vec<String>,
    /// The recorded calls to services that its cases carry.
    pub cassettes: Vec<String>,
    /// The installed version's cases that an accepted break leaves out.
    pub retired: Vec<String>,
    /// `None` if the cases could not be read.
    pub verification: Option<Report>,
    /// The installed version's cases, run against the new files.
    pub earlier_cases: Option<Report>,
    #[serde(skip)]
    pub files: Files,
    #[serde(skip)]
    installed: Option<Files>,
    /// What the update is compared with: the installed files, unless they are the very ones being
    /// promoted.
    #[serde(skip)]
    previous: Option<Files>,
    /// Of the files as they were read, before any case was retired.
    #[serde(skip)]
    source_digest: snapshot::Hash,
    #[serde(skip)]
    trials: Option<skill::Trials>,
    #[serde(skip)]
    approver: signature::Approver,
    #[serde(skip)]
    library: Library,
    #[serde(skip)]
    breaks: bool,
    #[serde(skip)]
    tools: std::collections::BTreeMap<String, String>,
}

/// Runs every check, so that a refusal has all its reasons at once.
pub fn check(
    settings: &Settings,
    source: &Path,
    library: &Library,
    allow: Allowances,
) -> Result<Checked> {
    let name = source
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let path = library.folder(&name)?;
    let library_dir = resolve(library.dir());
    if library_dir.starts_with(resolve(source))
        || library_dir.starts_with(resolve(&settings.drafts))
    {
        return Err(Error::new(
            "the library cannot lie among the drafts, or inside the skill itself",
        )
        .hint("choose another folder with --to DIR"));
    }
    library.check_link(&name)?;
    crate::installed::refuse_newer_receipt(source)?;
    // The library's own project has a say, wherever the command is run.
    let mut settings = settings.clone();
    settings.policy = settings.for_gate(library.dir(), None)?.policy;
    let settings = &settings;
    let mut files = Files::read(source)?;
    // A receipt that came with the files is about another promotion, and must not vouch for this
    // one.
    files.0.remove(Path::new(RECEIPT_FILE));
    let installed = library.current(&name)?;
    let receipt = installed
        .as_ref()
        .and_then(|installed| Receipt::of(installed).ok().flatten());
    let is_edited_in_place = installed
        .as_ref()
        .is_some_and(|installed| installed.digest() == files.digest());
    let as_promoted = receipt
        .filter(|_| is_edited_in_place)
        .map(|receipt| library.as_promoted(&name, &receipt));
    let mut checked = Checked {
        link: library.link(&name),
        previous: as_promoted.transpose()?.flatten().or(installed.clone()),
        installed,
        source_digest: files.digest(),
        trials: None,
        approver: signature::Approver::of(settings),
        name,
        path,
        version: Version::new(1, 0, 0),
        replaces: None,
        unchanged: false,
        verdict: Verdict::Fail,
        refusals: Vec::new(),
        warnings: Vec::new(),
        carried: Vec::new(),
        differences: Vec::new(),
        behaviour: Vec::new(),
        home: Vec::new(),
        cassettes: Vec::new(),
        retired: Vec::new(),
        verification: None,
        earlier_cases: None,
        files,
        library: library.clone(),
        breaks: false,
        tools: [("skillrec".to_owned(), env!("CARGO_PKG_VERSION").to_owned())].into(),
    };
    let scratch = Scratch::new()?;
    let copy = scratch.path().join(&checked.name);
    checked.files.write(&copy)?;
    // Cases that cannot be read are reported by the verification.
    let suite = verifier::cases::read(&copy, &snapshot::Store::temporary()?).unwrap_or_default();

    if let Some(rejection) = Rejection::read(source)? {
        let remedy = format!("`skillrec reject {} --undo` takes that back", checked.name);
        checked.refuse(
            Check::Review,
            format!("it was rejected: {}", rejection.reason),
            remedy,
        );
    }
    checked.inspect(settings, source, &copy, &suite)?;
    let elsewhere = other_project(settings, source, &library_dir);
    checked.warnings.extend(elsewhere);
    if Document::read(&copy).is_ok() {
        match calls::resolve_in(&[library.dir().to_owned()], &copy, &[]) {
            Ok(callees) => checked.prove(settings, source, &copy, callees, allow)?,
            Err(error) => checked.refuse(Check::Calls, error.sentence(), error.hints.join("; ")),
        }
        checked.note_tool_versions(settings, &suite)?;
    } else if checked.refusals.is_empty() {
        // Turning its lint rule off does not make a file readable.
        checked.refuse(
            Check::Lint,
            format!("{SKILL_FILE} cannot be read"),
            "`skillrec lint` says why",
        );
    }
    checked.weigh_trials(&settings.policy, source);
    checked.plan_release()?;
    Ok(checked)
}

/// All projects share one queue, so a draft and its files could go into the wrong one unnoticed.
fn other_project(settings: &Settings, source: &Path, library: &Path) -> Option<String> {
    let recorded = crate::verify::project(source, settings)?;
    let target = match Repository::around(library) {
        Ok(repository) => recorder::main_checkout(repository.top()),
        Err(_) => Some(resolve(&settings.project)).filter(|top| library.starts_with(top))?,
    };
    let is_users = dirs::home_dir().is_some_and(|home| resolve(&home) == target);
    let is_same = recorded.starts_with(&target) || target.starts_with(&recorded);
    // A skill that lies in this project already is not brought here.
    let is_here = resolve(source).starts_with(library);
    (!is_users && !is_same && !is_here).then(|| {
        format!(
            "it was recorded in another project, {}, and its cases may carry files from there",
            common::display::path(&recorded)
        )
    })
}

impl Checked {
    pub fn status(&self) -> Status {
        let status = |refusal: &Refusal| match refusal.check {
            Check::Partial | Check::Unverified => Status::Unproven,
            _ => Status::CheckFailed,
        };
        self.refusals
            .iter()
            .map(status)
            .max()
            .unwrap_or(Status::Success)
    }

    fn refuse(&mut self, check: Check, reason: impl Into<String>, remedy: impl Into<String>) {
        self.refusals.push(Refusal::new(check, reason, remedy));
    }
}

fn as_text<S: serde::Serializer>(
    version: &Version,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_str(version)
}
