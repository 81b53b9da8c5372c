//! Decides how a step used the terminal, and which typed lines were answers to its questions.

use super::keys::{Line, Style};
use super::marks::Output;
use crate::Mode;
use crate::words::Simple;

/// Programs that read commands from the terminal when they are given no operand.
const INTERPRETERS: [&str; 22] = [
    "bash", "sh", "dash", "ksh", "zsh", "fish", "csh", "tcsh", "nu", "pwsh", "python", "ipython", "node", "deno",
    "irb", "ghci", "lua", "R", "julia", "su", "tmux", "screen",
];

/// Programs that may do so whatever their operands; only typing into them shows it.
const CONSOLES: [&str; 21] = [
    "ssh",
    "mosh",
    "telnet",
    "sftp",
    "ftp",
    "su",
    "psql",
    "mysql",
    "mariadb",
    "sqlite",
    "duckdb",
    "redis-cli",
    "mongosh",
    "gdb",
    "lldb",
    "docker",
    "podman",
    "kubectl",
    "nix-shell",
    "tmux",
    "screen",
];

/// What a step did with the terminal, apart from printing.
pub(super) struct Manner {
    alternate_screen: bool,
    cursor_keys: bool,
    read: Vec<Line>,
}

impl Manner {
    pub(super) fn new(output: &Output, read: Vec<Line>) -> Self {
        Self { alternate_screen: output.used_alternate_screen, cursor_keys: output.used_cursor_keys, read }
    }

    pub(super) fn passwords(&self) -> impl Iterator<Item = String> {
        self.read.iter().filter(|line| line.style == Style::Hidden && line.entered).map(text)
    }

    pub(super) fn was_typed(&self, value: &str) -> bool {
        self.read.iter().any(|line| text(line).contains(value))
    }

    /// The step's mode and answers, given the text that it left on the screen.
    pub(super) fn judge(&self, commands: &[Simple], shown: &str) -> (Mode, Vec<String>) {
        let replies: Vec<_> = self
            .read
            .iter()
            .filter(|line| line.style != Style::Hidden && (line.entered || !line.text.is_empty()))
            .filter(|line| !(self.alternate_screen && line.style == Style::Raw))
            .collect();
        let was_typed_into = !replies.is_empty() || self.alternate_screen;
        if commands.iter().any(|command| takes_commands(command, was_typed_into)) {
            return (Mode::Interactive, Vec::new());
        }
        // Only what stands on the screen is kept: a program in raw mode may be reading a password behind asterisks.
        let is_echoed = |line: &&Line| {
            let reply = text(line);
            line.style != Style::Raw || (line.entered && shown.lines().any(|shown| shown.ends_with(reply.trim_end())))
        };
        let (answers, keys): (Vec<_>, Vec<_>) = replies.into_iter().partition(is_echoed);
        match (self.alternate_screen, keys.is_empty()) {
            (true, _) => (Mode::FullScreen, answers.into_iter().map(text).collect()),
            (false, true) => (Mode::Plain, answers.into_iter().map(text).collect()),
            (false, false) if self.cursor_keys => (Mode::FullScreen, Vec::new()),
            (false, false) => (Mode::Interactive, Vec::new()),
        }
    }
}

fn text(line: &Line) -> String {
    String::from_utf8_lossy(&line.text).into_owned()
}

fn takes_commands(command: &Simple, was_typed_into: bool) -> bool {
    let name = command.program_name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let only_flags = |flags: &[&str]| command.arguments.iter().all(|argument| flags.contains(&argument.as_str()));
    let is_bare_interpreter = INTERPRETERS.contains(&name) && only_flags(&["-", "-i", "-l", "-q", "--login", "--norc"]);
    // `docker system prune` asks a question; `docker exec -it` opens a shell.
    let is_console = match name {
        "docker" | "podman" | "kubectl" => command.arguments.iter().any(|a| ["exec", "run", "attach"].contains(&&**a)),
        "-i" | "-s" => command.leaders.iter().any(|leader| leader == "sudo"),
        _ => CONSOLES.contains(&name),
    };
    !command.is_fed && (is_bare_interpreter || (is_console && was_typed_into))
}
