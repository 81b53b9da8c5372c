//! What a model is asked, and the input of each prompt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

/// The question by which a model's settings are tested. It holds nothing of the user's.
pub const PROBE: &str = "Reply with exactly this JSON object: {\"status\": \"ok\"}\n";

const EMBEDDED: [(&str, &str); 3] = [
    (Write::<()>::NAME, include_str!("../model/write.md")),
    (Choose::NAME, include_str!("../model/choose.md")),
    (Act::NAME, include_str!("../model/act.md")),
];
const MOST_TEMPLATE_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} could not be read: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is empty, or longer than 1 MiB", .0.display())]
    Size(PathBuf),
    #[error("{} holds none of write.md, choose.md and act.md", .0.display())]
    NoneThere(PathBuf),
    #[error(transparent)]
    Render(#[from] crate::Error),
}

/// The input of one template.
pub trait Prompt: Serialize {
    /// The template's file name.
    const NAME: &'static str;
}

/// The embedded prompts, with the user's own in place of those that have the same name.
#[derive(Debug, Clone)]
pub struct Templates(BTreeMap<&'static str, String>);

impl Templates {
    pub fn load(folder: Option<&Path>) -> Result<Self, Error> {
        let mut sources: BTreeMap<_, _> = EMBEDDED.iter().map(|&(name, source)| (name, source.to_owned())).collect();
        if let Some(folder) = folder {
            let own = read_own(folder)?;
            if own.is_empty() {
                return Err(Error::NoneThere(folder.to_owned()));
            }
            sources.extend(own);
        }
        Ok(Self(sources))
    }

    pub fn render<P: Prompt>(&self, input: &P) -> Result<String, Error> {
        Ok(crate::render(P::NAME, self.0.get(P::NAME).map_or("", String::as_str), input)?)
    }
}

fn read_own(folder: &Path) -> Result<Vec<(&'static str, String)>, Error> {
    let failed = |path: &Path| {
        let path = path.to_owned();
        move |cause| Error::Read { path, cause }
    };
    let mut own = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed(folder))? {
        let entry = entry.map_err(failed(folder))?;
        let Some(&(name, _)) = EMBEDDED.iter().find(|(name, _)| entry.file_name().eq_ignore_ascii_case(name)) else {
            continue;
        };
        let path = entry.path();
        if !(1..=MOST_TEMPLATE_BYTES).contains(&fs::metadata(&path).map_err(failed(&path))?.len()) {
            return Err(Error::Size(path));
        }
        let source = fs::read_to_string(&path).map_err(failed(&path))?;
        own.push((name, source.trim_start_matches('\u{feff}').replace("\r\n", "\n")));
    }
    Ok(own)
}

/// Asks for the words of a draft.
#[derive(Debug, Serialize)]
pub struct Write<'a, R> {
    /// The pruned, redacted recording, with its excerpts shortened to fit.
    pub recording: R,
    /// The keys of the reply that are wanted this time.
    pub wanted: Vec<String>,
    /// The reply as JSON with nothing filled in. Some servers enforce a schema without showing it to the model.
    pub shape: String,
    pub language: Option<&'a str>,
    pub feedback: Option<&'a str>,
    /// The reply that the feedback is about, as JSON, if it is still known.
    pub earlier: Option<String>,
    /// What was wrong with the last reply.
    pub mistakes: Vec<String>,
}

impl<R: Serialize> Prompt for Write<'_, R> {
    const NAME: &'static str = "write.md";
}

/// Asks which skill an agent would load for a request.
#[derive(Debug, Serialize)]
pub struct Choose<'a> {
    pub skills: &'a [Listed],
    pub query: &'a str,
}

/// A skill as an agent sees it before loading it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Listed {
    pub name: String,
    pub description: String,
}

impl Prompt for Choose<'_> {
    const NAME: &'static str = "choose.md";
}

/// Asks an agent for its next command.
#[derive(Debug, Serialize)]
pub struct Act<'a> {
    pub task: &'a str,
    /// The flags and values of a case other than the normal one.
    pub values: &'a [String],
    /// The paths that the task is to make, change or remove.
    pub paths: &'a [String],
    /// Whether the task is to print something.
    pub wants_answer: bool,
    pub skill: Option<Loaded<'a>>,
    pub turns: Vec<Turn>,
    pub turns_left: usize,
}

/// A skill as an agent sees it once loaded.
#[derive(Debug, Serialize)]
pub struct Loaded<'a> {
    pub folder: &'a str,
    pub body: &'a str,
}

/// A command that the agent ran, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Turn {
    pub command: String,
    pub output: String,
    /// Such as `exited with status 0`.
    pub end: String,
}

impl Prompt for Act<'_> {
    const NAME: &'static str = "act.md";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_own_template_is_read_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        assert!(matches!(Templates::load(Some(folder.path())), Err(Error::NoneThere(_))));
        fs::write(folder.path().join("Choose.MD"), "\u{feff}Pick for\r\n{{ query }}\r\n").unwrap();
        let templates = Templates::load(Some(folder.path())).unwrap();
        assert_eq!(templates.render(&Choose { skills: &[], query: "排序" }).unwrap(), "Pick for\n排序\n");

        fs::write(folder.path().join("act.md"), b"\xff\xfeA\0").unwrap();
        let message = Templates::load(Some(folder.path())).unwrap_err().to_string();
        assert!(message.contains("act.md") && message.contains("UTF-8"), "{message}");
    }
}
