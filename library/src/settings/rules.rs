//! The rules by which `verify --gate` judges a library.

use std::path::{Path, PathBuf};

use skill::places::resolve;

use super::file::{File, read_text};
use super::{FILE_NAME, Settings};
use crate::Result;
use crate::git::Repository;

impl Settings {
    /// The settings for gating the skills in `folder`: those of its own project count beside the
    /// current one's.
    ///
    /// With `base`, what that git ref asks for counts too, and only it can make an exception or
    /// change the signers. So a pull request can tighten the rules, and cannot loosen them.
    pub fn for_gate(&self, folder: &Path, base: Option<&str>) -> Result<Self> {
        let folders = [self.project.as_path(), folder];
        let user = File::read(&self.home.join(FILE_NAME))?;
        let mut files = Vec::new();
        for folder in folders {
            files.push(nearest(folder, &read_text)?);
        }
        if let Some(base) = base {
            files.iter_mut().for_each(drop_exceptions);
            let repository = Repository::around(folder)?;
            let at_base = |path: &Path| repository.text(base, path);
            for folder in folders
                .into_iter()
                .filter(|folder| resolve(folder).starts_with(repository.top()))
            {
                files.push(nearest(folder, &at_base)?);
            }
        }
        let mut gate = self.clone();
        gate.policy = user.gate;
        gate.lint_strict = user.lint.strict;
        gate.lint_disabled = user.lint.disable;
        gate.secret_patterns = user.secrets.patterns;
        for file in files {
            gate.policy = gate.policy.strictest(file.gate);
            gate.lint_strict |= file.lint.strict;
            gate.lint_disabled.extend(file.lint.disable);
            // An exemption needs no consent here: it lets nothing out of this machine.
            gate.secret_patterns.extend(file.secrets.patterns);
        }
        Ok(gate)
    }
}

/// The settings of the project that `folder` belongs to.
fn nearest(folder: &Path, text_of: &dyn Fn(&Path) -> Result<String>) -> Result<File> {
    for above in resolve(folder).ancestors() {
        let path: PathBuf = above.join(FILE_NAME);
        if !text_of(&path)?.is_empty() || above.join(".git").exists() {
            return File::read_with(&path, text_of);
        }
    }
    Ok(File::default())
}

fn drop_exceptions(file: &mut File) {
    file.gate.publishable.clear();
    file.lint.disable.clear();
    file.secrets
        .patterns
        .retain(|pattern| !pattern.starts_with('!'));
}
