//! A program as the model: the prompt on its stdin, the reply on its stdout.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;

use super::{Fault, MOST_REPLY_BYTES, quote};
use crate::without_secrets;

static AGENTS: LazyLock<BTreeMap<String, Agent>> =
    LazyLock::new(|| toml::from_str(include_str!("agents.toml")).expect("a test reads it"));

/// How one coding agent is run as a model.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Agent {
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
    /// What its folder holds, by name.
    files: BTreeMap<String, String>,
    servers: Option<Servers>,
}

/// Where an agent's settings list its servers of further tools, and the arguments that switch the one called NAME off.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Servers {
    folder_variable: String,
    /// In the home folder.
    usual_folder: PathBuf,
    file: PathBuf,
    table: String,
    off: Vec<String>,
}

impl Servers {
    fn switched_off(&self) -> io::Result<Vec<String>> {
        let usual = || {
            std::env::home_dir()
                .unwrap_or_default()
                .join(&self.usual_folder)
        };
        let folder = std::env::var_os(&self.folder_variable)
            .filter(|folder| !folder.is_empty())
            .map_or_else(usual, PathBuf::from);
        let text = common::text::read_if_present(&folder.join(&self.file))?.unwrap_or_default();
        let settings: toml::Table = text
            .parse()
            .map_err(|_| io::Error::other("its settings are not valid TOML"))?;
        let servers = settings.get(&self.table).and_then(toml::Value::as_table);
        let names = servers.into_iter().flat_map(|servers| servers.keys());
        Ok(names
            .flat_map(|name| self.off.iter().map(|word| word.replace("NAME", name)))
            .collect())
    }
}

/// The agents that `agent/NAME` can name.
pub fn agents() -> impl Iterator<Item = &'static str> {
    AGENTS.keys().map(String::as_str)
}

pub(super) struct Program {
    name: String,
    arguments: Vec<String>,
    agent: Option<&'static Agent>,
    timeout: Duration,
}

impl Program {
    /// Splits `line` as a shell would, but no shell runs it.
    pub fn new(line: &str, timeout: Duration) -> Option<Self> {
        let mut words = shlex::split(line)?.into_iter();
        Some(Self {
            name: words.next()?,
            arguments: words.collect(),
            agent: None,
            timeout,
        })
    }

    /// `line` is an agent's name, and then any further arguments for it, such as `--model NAME`.
    pub fn agent(line: &str, timeout: Duration) -> Option<Self> {
        let own = Self::new(line, timeout)?;
        let (name, agent) = AGENTS.get_key_value(&own.name.to_lowercase())?;
        Some(Self {
            name: name.clone(),
            arguments: [agent.arguments.clone(), own.arguments].concat(),
            agent: Some(agent),
            timeout,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn run(&self, prompt: &str) -> Result<String, Fault> {
        self.try_run(prompt)
            .unwrap_or_else(|error| Err(self.fault(format!("could not be run: {error}"))))
    }

    /// Uses nameless files, not pipes, so that neither an unread prompt nor a lingering child can block us.
    fn try_run(&self, prompt: &str) -> io::Result<Result<String, Fault>> {
        let (mut stdin, stdout, stderr) = (
            tempfile::tempfile()?,
            tempfile::tempfile()?,
            tempfile::tempfile()?,
        );
        stdin.write_all(prompt.as_bytes())?;
        stdin.rewind()?;
        let mut command = Command::new(&self.name);
        command
            .args(&self.arguments)
            .stdin(stdin)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        // No project is around this folder, so the agent loads none of its instructions, and skillrec's hooks keep nothing.
        let folder = tempfile::tempdir()?;
        if let Some(agent) = self.agent {
            for (name, text) in &agent.files {
                fs::write(folder.path().join(name), text)?;
            }
            if let Some(servers) = &agent.servers {
                command.args(servers.switched_off()?);
            }
            command
                .current_dir(folder.path())
                .env("PWD", folder.path())
                .env_remove("CLAUDE_PROJECT_DIR")
                .env_remove("GEMINI_PROJECT_DIR")
                .envs(&agent.variables);
        }
        let (mut child, started) = (command.spawn()?, Instant::now());
        let fault = loop {
            let status = child.try_wait()?;
            if stdout.metadata()?.len().max(stderr.metadata()?.len()) > MOST_REPLY_BYTES {
                break self.fault(format!("printed more than {} MiB", MOST_REPLY_BYTES >> 20));
            }
            match status {
                Some(status) if status.success() => return Ok(Ok(read(stdout)?)),
                Some(status) => {
                    let said = quote(&without_secrets(format!(
                        "{} {}",
                        read(stderr)?,
                        read(stdout)?
                    )));
                    break self.fault(format!("failed ({status}) {said}"));
                }
                None if started.elapsed() > self.timeout => {
                    break Fault::TimedOut(self.timeout.as_secs());
                }
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        };
        if child.try_wait()?.is_none() {
            end_with_descendants(Pid::from_child(&child));
            child.wait()?;
        }
        Ok(Err(fault))
    }

    fn fault(&self, what: String) -> Fault {
        Fault::Program(format!("`{}` {}", self.name, what.trim_end()))
    }
}

fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_REPLY_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The program stays in our process group, so that Ctrl-C reaches it. Its children must therefore be looked up.
fn end_with_descendants(process: Pid) {
    let threads = fs::read_dir(format!("/proc/{}/task", process.as_raw_nonzero()))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    // An error means that it has ended by itself.
    let _ = kill_process(process, Signal::KILL);
    children
        .split_whitespace()
        .filter_map(|id| Pid::from_raw(id.parse().ok()?))
        .for_each(end_with_descendants);
}
