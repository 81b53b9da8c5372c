//! A whole skill from a proposal: `run.sh` around the author's script, a manifest and a page that
//! are true of it, and the built-in draft's files for the rest.

mod manifest;
pub(crate) mod page;
mod script;
mod trace;

use std::path::Path;

use prompts::words::Words;
use pruner::Task;
use pruner::program::Needs;
use pruner::script::SCRIPT;
use skill::lint::{self, Rule, Severity};
use skill::manifest::{FILE as MANIFEST, Manifest};
use skill::{File, Files, SKILL_FILE};

use crate::proposal::{BUILT_IN, Declared, Proposal, is_case_file};
use crate::{Error, Result};

/// What a proposal is laid over.
pub(crate) struct Base<'a> {
    pub(crate) task: &'a Task<'a>,
    pub(crate) name: &'a str,
    pub(crate) say: Words,
    /// The built-in author's files, and what its script needs.
    pub(crate) files: &'a Files,
    pub(crate) needs: &'a Needs,
}

/// A skill that has no cases yet.
#[derive(Clone)]
pub(crate) struct Assembled {
    pub(crate) files: Files,
    pub(crate) manifest: Manifest,
    pub(crate) needs: Needs,
    pub(crate) script: Script,
}

/// Whose `run.sh` a skill has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Script {
    BuiltIn,
    /// One that skillrec wrote earlier, and that may have been edited since.
    Kept,
    /// A wrapper around the author's command.
    Wrapped,
}

impl Base<'_> {
    pub(crate) fn built_in(&self) -> Result<Assembled> {
        Ok(Assembled {
            files: self.files.clone(),
            manifest: Manifest::of(self.files)?.unwrap_or_default(),
            needs: self.needs.clone(),
            script: Script::BuiltIn,
        })
    }

    pub(crate) fn assemble(&self, proposal: &Proposal) -> Result<Assembled> {
        proposal.check()?;
        let mut proposal = proposal.clone();
        proposal.files.retain(|path, _| !is_case_file(path));
        let mut skill = self.built_in()?;
        if proposal.has_drafted_script() {
            self.keep_script(&proposal, &mut skill)?;
        } else if let Some(declared) = self.declared(&mut proposal, &skill.manifest)? {
            self.wrap_script(&proposal, declared, &mut skill)?;
        }
        for (path, content) in &proposal.files {
            let file = File {
                content: content.clone(),
                executable: content.starts_with(b"#!"),
            };
            skill.files.0.insert(path.into(), file);
        }
        skill.manifest.author = Some(proposal.author.clone()).filter(|author| author != BUILT_IN);
        manifest::note_places(&mut skill.manifest, self.task);
        skill
            .files
            .0
            .insert(MANIFEST.into(), File::new(skill.manifest.to_json()));
        let page = page::write(self, &skill, proposal.text(SKILL_FILE).as_deref())?;
        skill.files.0.insert(SKILL_FILE.into(), File::new(page));
        Ok(skill)
    }

    /// The command and the inputs of the author's script. None if the proposal leaves the script as
    /// it is.
    fn declared(&self, proposal: &mut Proposal, built_in: &Manifest) -> Result<Option<Declared>> {
        let own_script = proposal.move_own_script();
        let mut declared = match (proposal.text(MANIFEST), &own_script) {
            (Some(json), _) => Declared::parse(&json)?,
            (None, Some(_)) => Declared {
                inputs: built_in
                    .inputs
                    .iter()
                    .filter(|input| proposal.mentions(&input.flag))
                    .cloned()
                    .collect(),
                ..Declared::default()
            },
            (None, None) => {
                let is_unused = |path: &&String| {
                    path.starts_with("scripts/")
                        && self.files.get(path).is_none()
                        && !proposal.names(path)
                };
                return match proposal.files.keys().find(is_unused) {
                    Some(path) => Err(Error::Proposal(format!(
                        "nothing runs {path}: name it under `run` in {MANIFEST}"
                    ))),
                    None => Ok(None),
                };
            }
        };
        if let Some(moved) = own_script {
            if declared.run.is_empty() {
                declared.run = vec!["bash".to_owned(), SCRIPT.to_owned()];
            }
            for word in declared
                .run
                .iter_mut()
                .filter(|word| script::skill_path(word) == Some(SCRIPT))
            {
                word.clone_from(&moved);
            }
        }
        declared.run = script::runnable(declared.run, proposal)?;
        Ok(Some(declared))
    }

    fn wrap_script(
        &self,
        proposal: &Proposal,
        declared: Declared,
        skill: &mut Assembled,
    ) -> Result<()> {
        let traced = trace::run(&self.task.with_calls_played()?, proposal, &declared)?;
        skill.manifest = manifest::of_command(self.task, declared, &traced);
        let title = page::title(proposal.text(SKILL_FILE).as_deref(), self);
        let wrapper = script::render(self.task, &skill.manifest, &traced, title, self.say)?;
        self.drop_script(proposal, skill);
        for (path, text) in prompts::runtime::files(&wrapper, self.say.0) {
            skill.files.0.insert(path.into(), File::new(text));
        }
        skill.files.0.insert(
            SCRIPT.into(),
            File {
                content: wrapper.into(),
                executable: true,
            },
        );
        if !traced.needs.requirements.is_empty() {
            let lines = traced.needs.requirements.join("\n") + "\n";
            skill
                .files
                .0
                .insert("scripts/requirements.txt".into(), File::new(lines));
        }
        skill.needs = traced.needs;
        skill.script = Script::Wrapped;
        Ok(())
    }

    fn keep_script(&self, proposal: &Proposal, skill: &mut Assembled) -> Result<()> {
        let parse =
            |json: String| common::version::parse_json(&json, "version", skill::manifest::VERSION);
        let own = proposal.text(MANIFEST).map(parse).transpose();
        if let Some(own) = own.map_err(|why| Error::Proposal(format!("{MANIFEST}: {why}")))? {
            skill.manifest = own;
            self.drop_script(proposal, skill);
        }
        if let Some(input) = skill
            .manifest
            .inputs
            .iter()
            .find(|input| !input.flag.starts_with("--"))
        {
            return Err(Error::Proposal(format!(
                "{MANIFEST}: {:?} cannot be a flag",
                input.flag
            )));
        }
        // A script that came without its runtime gets this version's.
        let script = proposal.text(SCRIPT).unwrap_or_default();
        if script.contains("runtime.sh") {
            for (path, text) in prompts::runtime::files(&script, self.say.0) {
                skill.files.0.insert(path.into(), File::new(text));
            }
        }
        manifest::read_steps(&mut skill.manifest, &script);
        let traced = trace::kept_script(self.task, proposal, &skill.manifest)?;
        manifest::add_needs(&mut skill.manifest, &traced);
        skill.needs = traced;
        skill.script = if skill.manifest.run.is_empty() {
            Script::Kept
        } else {
            Script::Wrapped
        };
        Ok(())
    }

    /// Takes out the built-in script with all that only it used, and what the worked example says
    /// about calling it.
    fn drop_script(&self, proposal: &Proposal, skill: &mut Assembled) {
        let example = skill
            .files
            .text("references/example.md")
            .map_or(String::new(), String::from);
        skill.files.0.retain(|path, _| {
            let text = path.to_string_lossy();
            let is_shown = path.starts_with("assets") && example.contains(&*text);
            let is_the_scripts = path.starts_with("scripts") || path.starts_with("assets");
            !is_the_scripts
                || is_shown
                || !prompts::runtime::is_static(&text) && text != SCRIPT && proposal.names(&text)
        });
        for (_, file) in skill
            .files
            .0
            .iter_mut()
            .filter(|(path, _)| path.starts_with("references"))
        {
            file.content = page::without_calls(&String::from_utf8_lossy(&file.content)).into();
        }
    }
}

/// Adds to the built-in author's files what every skill has: the person's corrections, and where
/// each input stood.
pub(crate) fn complete(files: &mut Files, task: &Task, say: Words) -> Result<()> {
    let mut manifest = Manifest::of(files)?.unwrap_or_default();
    manifest::note_places(&mut manifest, task);
    files
        .0
        .insert(MANIFEST.into(), File::new(manifest.to_json()));
    if let Some((page, corrections)) = files
        .0
        .get_mut(Path::new(SKILL_FILE))
        .zip(page::corrections(task, say))
    {
        page.content.extend(format!("\n{corrections}").into_bytes());
    }
    Ok(())
}

/// Gives a skill another name, wherever its pages and its evals say it.
pub(crate) fn rename(files: &mut Files, old: &str, new: &str) {
    let spellings = |name: &str| {
        [
            format!("skills/{name}/"),
            format!("\nname: {name}\n"),
            format!("\"skill_name\": \"{name}\""),
        ]
    };
    let is_page = |path: &Path| {
        path.extension().is_some_and(|ending| ending == "md") || path.starts_with("evals")
    };
    for (_, file) in files.0.iter_mut().filter(|(path, _)| is_page(path)) {
        if let Ok(text) = str::from_utf8(&file.content) {
            let swaps = spellings(old).into_iter().zip(spellings(new));
            file.content = swaps
                .fold(text.to_owned(), |text, (old, new)| text.replace(&old, &new))
                .into();
        }
    }
}

/// Refuses what an agent could not load, or would act on as it loads. `folder` holds the skill made
/// of `proposal`.
pub(crate) fn check_files(folder: &Path, proposal: &Proposal) -> Result<()> {
    let linted = lint::check(&[folder.to_owned()], &lint::Options::default());
    let findings = linted.iter().flat_map(|skill| &skill.findings);
    let faults: Vec<String> = findings
        .filter(|finding| finding.severity == Severity::Error || finding.rule == Rule::RUNS_AT_LOAD)
        .filter(|finding| {
            proposal
                .files
                .contains_key(&*finding.file.to_string_lossy())
        })
        .map(|finding| {
            format!(
                "{}: {}; {}",
                finding.file.display(),
                finding.message,
                finding.remedy
            )
        })
        .collect();
    match faults.is_empty() {
        true => Ok(()),
        false => Err(Error::Proposal(faults.join("\n"))),
    }
}

/// The lines of the goal and of the kept commands.
pub(crate) fn typed_lines(task: &Task) -> Vec<String> {
    const LONGEST_LINE: usize = 1000;
    let texts = [&task.program.goal]
        .into_iter()
        .chain(task.program.steps.iter().map(|step| &step.line().text));
    let lines = texts
        .flat_map(|text| text.lines())
        .filter(|line| line.len() <= LONGEST_LINE);
    lines.map(|line| line.trim().to_owned()).collect()
}
