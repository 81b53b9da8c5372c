//! The built-in sandbox's file rules.

use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{Mode, OFlags};

use crate::spec::Spec;
use crate::{Error, Result};

const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

/// `stdout` may be a terminal, which programs reopen as `/dev/stdout`.
pub(super) fn ruleset(spec: &Spec, stdout: &OwnedFd) -> Result<OwnedFd> {
    let unavailable =
        || Error::Setup("this kernel has no Landlock, or only its first version".into());
    let mut rules = Rules(empty().map_err(|_| unavailable())?);
    rules
        .fill(spec, stdout)
        .map_err(|error| Error::Setup(format!("Landlock refused a rule: {error}")))?;
    Option::from(rules.0).ok_or_else(unavailable)
}

/// Version 2 is needed to move a file between folders. What later versions add, the supervisor enforces too.
fn empty() -> std::result::Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)?
        .handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?
        .create()
}

struct Rules(RulesetCreated);

impl Rules {
    fn fill(&mut self, spec: &Spec, stdout: &OwnedFd) -> std::result::Result<(), RulesetError> {
        let device = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
        let hidden: Vec<&Path> = spec
            .view
            .boundaries()
            .filter(|(_, shown)| !shown)
            .map(|(path, _)| path)
            .collect();
        for (path, _) in spec.view.boundaries().filter(|(_, shown)| *shown) {
            self.show(path, &hidden)?;
        }
        // Showing it entry by entry leaves it unlistable, and the names in it are no secret.
        self.allow(Path::new("/etc"), AccessFs::ReadDir.into())?;
        self.show(Path::new("/proc"), &[])?;
        self.show(&spec.read_only.host, &[])?;
        for folder in spec.writable() {
            self.allow(
                &folder.host,
                AccessFs::from_all(ABI::V3) & !(AccessFs::MakeChar | AccessFs::MakeBlock),
            )?;
        }
        if let Some(parent) = spec.workspace.host.parent() {
            self.allow(parent, AccessFs::ReadDir.into())?;
        }
        DEVICES
            .iter()
            .try_for_each(|path| self.allow(Path::new(path), device))?;
        if spec.terminal.is_some() {
            (&mut self.0).add_rule(PathBeneath::new(stdout.as_fd(), device))?;
        }
        Ok(())
    }

    /// Landlock has no rule that denies, so a folder with something hidden below it is allowed entry by entry.
    fn show(&mut self, path: &Path, hidden: &[&Path]) -> std::result::Result<(), RulesetError> {
        let below: Vec<&Path> = hidden
            .iter()
            .copied()
            .filter(|h| h.starts_with(path) && *h != path)
            .collect();
        if below.is_empty() {
            return self.allow(path, AccessFs::from_read(ABI::V2));
        }
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if !below.contains(&entry.path().as_path())
                && entry.file_type().is_ok_and(|kind| !kind.is_symlink())
            {
                self.show(&entry.path(), &below)?;
            }
        }
        Ok(())
    }

    fn allow(
        &mut self,
        path: &Path,
        access: BitFlags<AccessFs>,
    ) -> std::result::Result<(), RulesetError> {
        if let Ok(fd) = rustix::fs::open(
            path,
            OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        ) {
            // At best effort, the crate drops the rights that only folders have from a file's rule.
            (&mut self.0).add_rule(PathBeneath::new(fd, access))?;
        }
        Ok(())
    }
}
