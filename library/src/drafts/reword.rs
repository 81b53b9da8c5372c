//! Giving a draft another name and description, without drafting it again.

use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use skill::SKILL_FILE;
use snapshot::Hash;
use synthesizer::{Plan, Report};

use super::drafter::is_used;
use super::lock::Lock;
use super::{Rejection, own_report};
use crate::error::Doing;
use crate::{Error, Result, Settings};

/// Whether a draft could take this name.
pub fn is_free(settings: &Settings, name: &str) -> bool {
    !is_used(&settings.drafts.join(name))
        && !settings
            .recordings()
            .is_ok_and(|recordings| recordings.has(name))
}

/// Changes the draft in `folder`, provided that its files still have the `digest`. Gives its new
/// folder.
pub fn reword(
    settings: &Settings,
    folder: &Path,
    digest: &Hash,
    name: &str,
    description: &str,
) -> Result<PathBuf> {
    let _held = Lock::hold(&settings.drafts)?;
    let target = folder.with_file_name(name);
    let old_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_taken = is_used(&target) || Rejection::file_of(&target).symlink_metadata().is_ok();
    if skill::digest(folder)? != *digest || (target != folder && is_taken) {
        return Err(
            Error::new("the drafts changed while the words were being tuned")
                .hint("tune them again"),
        );
    }
    let (page_file, report) = (folder.join(SKILL_FILE), own_report(folder)?);
    let page = skill::with_words(
        &std::fs::read_to_string(&page_file).doing("read", &page_file)?,
        name,
        description,
    )?;
    atomic::write(
        &page_file,
        with_folder(&page, &old_name, name),
        Access::Shared,
    )
    .doing("write", &page_file)?;
    if target == folder {
        return Ok(target);
    }
    let example = folder.join("references/example.md");
    if let Some(text) = common::text::read_if_present(&example).doing("read", &example)? {
        atomic::write(
            &example,
            with_folder(&text, &old_name, name),
            Access::Shared,
        )
        .doing("write", &example)?;
    }
    rename_in_evals(&folder.join("evals/evals.json"), name)?;
    std::fs::rename(folder, &target).doing("rename", folder)?;
    if Rejection::read(folder)?.is_some() {
        std::fs::rename(Rejection::file_of(folder), Rejection::file_of(&target))
            .doing("rename", folder)?;
    }
    if let Some(mut report) = report {
        report.name = name.to_owned();
        report.verification.name = name.to_owned();
        report.write(&Report::file_of(&target))?;
        snapshot::remove_all(&Report::file_of(folder))?;
        // Otherwise the next `draft` would write a second draft under the old name.
        let recordings = settings.recordings()?;
        if let Ok(recording) = recordings.outline(&report.recording) {
            let plan_folder = recordings.folder(&report.recording);
            let mut plan = Plan::load(&plan_folder, &recording)?;
            plan.name = name.to_owned();
            plan.save(&plan_folder)?;
        }
    }
    Ok(target)
}

/// `text` with the new name wherever it gives the skill's folder, as in
/// `.agents/skills/NAME/scripts/run.sh`.
fn with_folder(text: &str, old: &str, new: &str) -> String {
    let moved = |text: String, end| {
        text.replace(&format!("skills/{old}{end}"), &format!("skills/{new}{end}"))
    };
    ['/', '`'].into_iter().fold(text.to_owned(), moved)
}

fn rename_in_evals(file: &Path, name: &str) -> Result<()> {
    let text = common::text::read_if_present(file)
        .doing("read", file)?
        .unwrap_or_default();
    let Ok(serde_json::Value::Object(mut evals)) = serde_json::from_str(&text) else {
        return Ok(());
    };
    evals.insert("skill_name".into(), name.into());
    atomic::write(
        file,
        serde_json::to_string_pretty(&evals)? + "\n",
        Access::Shared,
    )
    .doing("write", file)
}
