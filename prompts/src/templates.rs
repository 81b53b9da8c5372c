//! The templates that a user may replace: the prompts and a draft's pages. The script's are not among them, because
//! replays rely on its dispatcher.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use crate::draft::{Example, Skill};
use crate::model::{Act, Brief, Choose, Queries, Tune};

const EMBEDDED: [(&str, &str); 7] = [
    (Brief::NAME, include_str!("../model/author.md")),
    (Choose::NAME, include_str!("../model/choose.md")),
    (Queries::NAME, include_str!("../model/queries.md")),
    (Tune::NAME, include_str!("../model/tune.md")),
    (Act::NAME, include_str!("../model/act.md")),
    (Skill::NAME, include_str!("../draft/skill.md.j2")),
    (Example::NAME, include_str!("../draft/example.md.j2")),
];
const MOST_TEMPLATE_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} could not be read: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is empty, or longer than 1 MiB", .0.display())]
    Size(PathBuf),
    #[error("{} holds none of {}", .0.display(), EMBEDDED.map(|(name, _)| name).join(", "))]
    NoneThere(PathBuf),
    #[error(transparent)]
    Render(#[from] crate::Error),
}

/// The input of one template.
pub trait Template: Serialize {
    /// The template's file name.
    const NAME: &'static str;
}

/// The embedded templates, with the user's own in place of those that have the same name.
#[derive(Debug, Clone)]
pub struct Templates(BTreeMap<&'static str, String>);

impl Templates {
    pub fn load(folder: Option<&Path>) -> Result<Self, Error> {
        let mut sources: BTreeMap<_, _> = EMBEDDED
            .iter()
            .map(|&(name, source)| (name, source.to_owned()))
            .collect();
        if let Some(folder) = folder {
            let own = read_own(folder)?;
            if own.is_empty() {
                return Err(Error::NoneThere(folder.to_owned()));
            }
            sources.extend(own);
        }
        Ok(Self(sources))
    }

    pub fn render<T: Template>(&self, input: &T) -> Result<String, Error> {
        Ok(crate::render(
            T::NAME,
            self.0.get(T::NAME).map_or("", String::as_str),
            input,
        )?)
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
        let Some(&(name, _)) = EMBEDDED
            .iter()
            .find(|(name, _)| entry.file_name().eq_ignore_ascii_case(name))
        else {
            continue;
        };
        let path = entry.path();
        if !(1..=MOST_TEMPLATE_BYTES).contains(&fs::metadata(&path).map_err(failed(&path))?.len()) {
            return Err(Error::Size(path));
        }
        let source = fs::read_to_string(&path).map_err(failed(&path))?;
        own.push((name, common::text::normalise(&source)));
    }
    Ok(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_own_template_is_read_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        assert!(matches!(
            Templates::load(Some(folder.path())),
            Err(Error::NoneThere(_))
        ));
        fs::write(
            folder.path().join("Choose.MD"),
            "\u{feff}Pick for\r\n{{ query }}\r\n",
        )
        .unwrap();
        let templates = Templates::load(Some(folder.path())).unwrap();
        assert_eq!(
            templates
                .render(&Choose {
                    skills: &[],
                    query: "排序"
                })
                .unwrap(),
            "Pick for\n排序\n"
        );

        fs::write(folder.path().join("act.md"), b"\xff\xfeA\0").unwrap();
        let message = Templates::load(Some(folder.path()))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("act.md") && message.contains("UTF-8"),
            "{message}"
        );
    }
}
