//! Measures what recording costs, against a bare shell and script(1).
//!
//!     cargo build --release && cargo run --release -p skillrec-recorder --example overhead -- target/release/skillrec

use std::error::Error;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, PtySize};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROMPT: &str = "ready> ";
const COMMANDS: usize = 200;
const OUTPUT_ROUNDS: usize = 3;

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    screen: Box<dyn Read + Send>,
    /// From the start to the first prompt.
    start: Duration,
}

impl Terminal {
    fn open(argv: &[&str], root: &Path, folder: &str) -> Result<Self> {
        let _ = fs::remove_dir_all(root.join("store"));
        let pty = portable_pty::native_pty_system().openpty(PtySize::default())?;
        let mut command = CommandBuilder::from_argv(argv.iter().map(Into::into).collect());
        command.env_clear();
        command.env("PATH", "/usr/bin:/bin");
        command.env("TERM", "xterm");
        command.env("SHELL", "/bin/bash");
        command.env("HOME", root.join("home"));
        command.env("SKILLREC_HOME", root.join("store"));
        command.cwd(root.join(folder));
        let began = Instant::now();
        let (child, keys, screen) =
            (pty.slave.spawn_command(command)?, pty.master.take_writer()?, pty.master.try_clone_reader()?);
        let mut terminal = Self { child, keys, screen, start: Duration::ZERO };
        terminal.time("", PROMPT)?;
        terminal.start = began.elapsed();
        Ok(terminal)
    }

    /// How long after `keys` the terminal shows `text`.
    fn time(&mut self, keys: &str, text: &str) -> Result<Duration> {
        let (began, mut buffer, mut recent) = (Instant::now(), vec![0; 1 << 16], Vec::new());
        self.keys.write_all(keys.as_bytes())?;
        while memchr::memmem::find(&recent, text.as_bytes()).is_none() {
            recent.drain(..recent.len().saturating_sub(text.len()));
            match self.screen.read(&mut buffer)? {
                0 => return Err(format!("the terminal closed before {text:?}").into()),
                length => recent.extend(&buffer[..length]),
            }
        }
        Ok(began.elapsed())
    }

    fn median(&mut self, rounds: usize, keys: &str, text: &str) -> Result<Duration> {
        let mut times = (0..rounds).map(|_| self.time(keys, text)).collect::<Result<Vec<_>>>()?;
        times.sort();
        Ok(times[rounds / 2])
    }

    /// Ends the program, and gives the most memory that it held.
    fn close(mut self) -> Result<String> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.process_id().ok_or("no process")?))?;
        self.keys.write_all(b"\x15exit\r")?;
        std::io::copy(&mut self.screen, &mut std::io::sink())?;
        self.child.wait()?;
        Ok(status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim().to_owned())
    }
}

fn prepare(root: &Path) -> Result<()> {
    fs::create_dir_all(root.join("home/.config/fish"))?;
    fs::create_dir_all(root.join("home/.local/share/fish/generated_completions"))?;
    fs::write(root.join("home/.bashrc"), format!("HISTCONTROL=ignoreboth\nPS1='{PROMPT}'\n"))?;
    fs::write(root.join("home/.zshrc"), format!("PS1='{PROMPT}'\n"))?;
    fs::write(root.join("home/.config/fish/config.fish"), format!("function fish_prompt; printf '{PROMPT}'; end\n"))?;
    fs::write(root.join("output"), format!("{}\n", "0123456789".repeat(8)).repeat(100_000_000 / 81))?;
    for (folder, files) in [("small", 10), ("large", 100_000)] {
        for n in 0..files {
            let parent = root.join(folder).join((n / 100).to_string());
            fs::create_dir_all(&parent)?;
            fs::write(parent.join(format!("{n}.txt")), format!("line of file {n}\n").repeat(20))?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let binary = PathBuf::from(std::env::args().nth(1).ok_or("give the path of skillrec")?).canonicalize()?;
    let record = |shell| [binary.to_str().unwrap_or_default(), "record", "--goal=g", "--no-draft", "--shell", shell];
    let root = tempfile::tempdir()?;
    prepare(root.path())?;
    for (shell, folder) in [("bash", "small"), ("zsh", "small"), ("fish", "small"), ("bash", "large")] {
        for (who, argv) in [("bare", &[shell][..]), ("skillrec", &record(shell))] {
            let mut terminal = Terminal::open(argv, root.path(), folder)?;
            let (start, command) = (terminal.start, terminal.median(COMMANDS, "echo x >> changed\r", PROMPT)?);
            println!("{shell} {folder} {who}: start {start:.1?}, command {command:.2?}, peak {}", terminal.close()?);
        }
    }
    for (who, argv) in [("bare", &["bash"][..]), ("script", &["script", "-q", "../log"]), ("skillrec", &record("bash"))]
    {
        let mut terminal = Terminal::open(argv, root.path(), "small")?;
        let output = terminal.median(OUTPUT_ROUNDS, "cat ../output\r", PROMPT)?;
        let echo = terminal.median(1000, "x", "x")?;
        println!("{who}: 100 MB {output:.2?}, echo {echo:.1?}, peak {}", terminal.close()?);
    }
    Ok(())
}
