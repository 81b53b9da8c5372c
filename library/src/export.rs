//! Handing skills on: as a `.skill` file, or as a plugin that Claude Code and Codex install.

use std::path::Path;

use common::display;
use serde_json::json;
use skill::{File, Files, RECEIPT_FILE, Receipt};

use crate::error::Doing;
use crate::{Error, Library, Result, Settings, calls};

/// Marks a plugin's folder as ours, and lists what we put there.
const PLUGIN_RECORD: &str = ".claude-plugin/skillrec-files.txt";

pub struct Export<'a> {
    pub settings: &'a Settings,
    pub library: &'a Library,
    pub without_tests: bool,
    /// Takes edited skills too, and replaces an earlier export.
    pub force: bool,
}

impl Export<'_> {
    /// The names of the skills that `name` calls, directly or not.
    pub fn callees(&self, name: &str) -> Result<Vec<String>> {
        let folders = calls::resolve_in(
            &[self.library.dir().to_owned()],
            &self.library.folder(name)?,
            &[],
        )?;
        Ok(folders
            .iter()
            .filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()))
            .collect())
    }

    /// Writes the skills into one zip, each in its own folder. Gives the number of files.
    pub fn archive(&self, names: &[String], file: &Path) -> Result<usize> {
        let skills: Vec<Files> = names
            .iter()
            .map(|name| self.files(name))
            .collect::<Result<_>>()?;
        self.check_free(file)?;
        skill::archive::write_all(
            &Vec::from_iter(names.iter().map(String::as_str).zip(&skills)),
            file,
        )?;
        Ok(skills.iter().map(|files| files.0.len()).sum())
    }

    /// Writes a folder that is both a plugin and a marketplace that offers it. Gives the number of
    /// files.
    pub fn plugin(&self, plugin: &str, names: &[String], folder: &Path) -> Result<usize> {
        let mut all = Files::default();
        for name in names {
            let files = self.files(name)?.0.into_iter();
            all.0.extend(
                files.map(|(path, file)| (Path::new("skills").join(name).join(path), file)),
            );
        }
        let description = format!("Skills: {}", names.join(", "));
        // Agents fetch a plugin again only when its version changes.
        let version = format!("1.0.0-x{:.12}", all.id());
        let about = json!({"name": plugin, "version": version, "description": description});
        let offer = json!({"name": plugin, "source": "./", "description": description});
        let marketplace = json!({"name": plugin, "owner": {"name": plugin}, "plugins": [offer]});
        for (path, content) in [("plugin.json", about), ("marketplace.json", marketplace)] {
            all.0.insert(
                Path::new(".claude-plugin").join(path),
                File::new(format!("{content:#}\n")),
            );
        }
        let record: String = all
            .0
            .keys()
            .map(|path| format!("{}\n", path.display()))
            .collect();
        all.0.insert(PLUGIN_RECORD.into(), File::new(record));
        self.clear_plugin(folder, &all)?;
        all.write(folder)?;
        Ok(all.0.len())
    }

    /// Deletes an earlier export's files, and leaves all else, such as the folder's repository and
    /// its README.
    fn clear_plugin(&self, folder: &Path, new: &Files) -> Result<()> {
        let record =
            common::text::read_if_present(&folder.join(PLUGIN_RECORD)).doing("read", folder)?;
        let listed = record
            .iter()
            .flat_map(|record| record.lines().chain([PLUGIN_RECORD]));
        let real = skill::places::resolve(folder);
        let mut ours: Vec<_> = listed.map(|path| real.join(path)).collect();
        ours.retain(|path| {
            skill::places::resolve(path) == *path && path.is_file() && path.starts_with(&real)
        });
        let mut wanted = new.0.keys().map(|path| real.join(path));
        if let Some(taken) =
            wanted.find(|path| path.symlink_metadata().is_ok() && !ours.contains(path))
        {
            return Err(Error::new(format!("{} exists", display::path(&taken)))
                .because("skillrec did not write it, and so never replaces it")
                .hint("name another folder with --output"));
        } else if record.is_some() {
            self.check_free(folder)?;
        }
        for file in ours {
            std::fs::remove_file(&file).doing("remove", &file)?;
            let mut folders = file.ancestors().skip(1).take_while(|above| *above != real);
            // Stops at the first folder that still holds something.
            let _ = folders.try_for_each(std::fs::remove_dir);
        }
        Ok(())
    }

    fn check_free(&self, output: &Path) -> Result<()> {
        if output.exists() && !self.force {
            return Err(Error::new(format!("{} exists", display::path(output)))
                .hint("pass --force to replace it, or name another with --output"));
        }
        Ok(())
    }

    fn files(&self, name: &str) -> Result<Files> {
        let mut files = self.library.read(name)?;
        match Receipt::of(&files)?.map(|receipt| receipt.edited(&files)) {
            Some(edited) if !edited.is_empty() && !self.force => {
                return Err(
                    Error::new(format!("`{name}` changed after it passed the gate"))
                        .because(format!("edited: {}", edited.join(", ")))
                        .hint("promote it again, or pass --force"),
                );
            }
            Some(_) => {}
            None => self.settings.warn(Error::new(format!(
                "`{name}` has no receipt: it did not come through the gate"
            ))),
        }
        if self.without_tests {
            files
                .0
                .retain(|path, _| !path.starts_with("tests") && path.as_os_str() != RECEIPT_FILE);
        }
        Ok(files)
    }
}
