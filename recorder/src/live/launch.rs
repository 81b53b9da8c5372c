//! Starts each shell with the user's own rc files, and the hooks on top.

use std::io;
use std::path::{Path, PathBuf};

use portable_pty::CommandBuilder;

use crate::Shell;

/// Names the folder of hooks and FIFOs, for the hooks and for the refusal of a recording inside a
/// recording.
pub(super) const SESSION: &str = "SKILLREC_SESSION";

/// The hooks are not sourced from the rc file, since a sourced file cannot see the user's DEBUG
/// trap.
const BASH_RC: &str = concat!(
    include_str!("hooks/rc.bash"),
    include_str!("hooks/hooks.bash")
);

/// The files that a shell is started with. They are deleted when this is dropped.
pub(super) struct Hooks {
    pub(super) folder: PathBuf,
    shell: Shell,
    pub(super) nonce: String,
}

impl Hooks {
    pub(super) fn write(folder: PathBuf, shell: Shell) -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::getrandom(&mut random)?;
        let hooks = Self {
            folder,
            shell,
            nonce: format!("{:032x}", u128::from_ne_bytes(random)),
        };
        // A recorder that was killed left its files behind.
        let _ = std::fs::remove_dir_all(&hooks.folder);
        std::fs::create_dir(&hooks.folder)?;
        let files: &[_] = match shell {
            Shell::Bash => &[
                ("hooks.bash", include_str!("hooks/hooks.bash")),
                ("rc.bash", BASH_RC),
            ],
            Shell::Zsh => &[
                ("hooks.zsh", include_str!("hooks/hooks.zsh")),
                (".zshenv", include_str!("hooks/zshenv.zsh")),
            ],
            Shell::Fish => &[("hooks.fish", include_str!("hooks/hooks.fish"))],
        };
        for (name, text) in files {
            std::fs::write(
                hooks.folder.join(name),
                text.replace("@NONCE@", &hooks.nonce),
            )?;
        }
        Ok(hooks)
    }

    /// `command` names the shell, and has the environment that it would have without the recorder.
    pub(super) fn attach(&self, command: &mut CommandBuilder, cwd: &Path) {
        match self.shell {
            Shell::Bash => {
                command.args(["--rcfile".as_ref(), self.folder.join("rc.bash").as_os_str()])
            }
            Shell::Zsh => {
                if let Some(own) = command.get_env("ZDOTDIR").map(ToOwned::to_owned) {
                    command.env("SKILLREC_ZDOTDIR", own);
                }
                command.env("ZDOTDIR", &self.folder);
            }
            Shell::Fish => command.args(["--init-command", &loading_line(self.shell)]),
        }
        command.arg("-i");
        command.env(SESSION, &self.folder);
        command.cwd(cwd);
    }
}

/// What loads the hooks into a shell that is already running.
pub(super) fn loading_line(shell: Shell) -> String {
    format!(" source \"${SESSION}/hooks.{shell}\"")
}

impl Drop for Hooks {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
