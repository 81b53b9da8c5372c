//! Settings from the flags, the environment, the project's `skillrec.toml` and the user's, in that
//! order.

mod consent;
mod edit;
mod file;
mod model;
mod rules;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ::model::Config;
use common::atomic::{self, Access};
use recorder::Recordings;
use recorder::redact::Redactor;
use verifier::sandbox::{Choice, Sandbox};

pub use consent::Request;
pub use edit::save_model;
use file::File;
pub use file::{FILE_NAME, Policy};
pub use model::ModelChoice;

use crate::Library;
use crate::error::{Error, Result};
use common::display;

const REPLIES: &str = "cache/replies";

/// Which library is meant.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Place {
    /// The one that the settings name, or else the project's.
    #[default]
    Default,
    /// The one in the home folder.
    User,
    Folder(PathBuf),
}

/// Shows the user a warning, with its hints.
pub type Warn = fn(&Error);

#[derive(Debug, Clone)]
pub struct Settings {
    /// `SKILLREC_HOME`. Like the other paths here it is absolute, and may not exist yet.
    pub home: PathBuf,
    pub drafts: PathBuf,
    /// The nearest folder with a `skillrec.toml` or a git repository, else the current one.
    pub project: PathBuf,
    /// Where promotions go when no flag says, if not to the project's agents.
    pub library: Option<PathBuf>,
    pub model: Option<Config>,
    /// The language of drafts, where it is not to be their goal's.
    pub language: Option<String>,
    /// A folder of the user's own prompts and page templates.
    pub templates: Option<PathBuf>,
    pub secret_patterns: Vec<String>,
    /// Programs whose calls are recorded, beside the built-in clients.
    pub clients: Vec<String>,
    pub lint_strict: bool,
    pub lint_disabled: Vec<String>,
    pub policy: Policy,
    /// The SSH key that signs receipts, if not git's own.
    pub signing_key: Option<PathBuf>,
    /// What the project's file asks for that needs the user's consent.
    pub request: Request,
    trusted: bool,
    sandbox: Option<String>,
    probed: OnceLock<Sandbox>,
    saved_model: file::Model,
    warn: Warn,
}

impl Settings {
    pub fn load(drafts: Option<&Path>, warn: Warn) -> Result<Self> {
        let here = std::env::current_dir().map_err(|error| {
            Error::new("cannot tell the current folder")
                .because(error)
                .hint("change to a folder that exists")
        })?;
        Self::load_in(&home()?, &here, drafts, warn)
    }

    /// As if `SKILLREC_HOME` were `home` and the current folder `here`.
    pub fn load_in(home: &Path, here: &Path, drafts: Option<&Path>, warn: Warn) -> Result<Self> {
        let is_root =
            |folder: &&Path| folder.join(FILE_NAME).is_file() || folder.join(".git").exists();
        let root = here.ancestors().find(is_root).unwrap_or(here);
        let user = File::read(&home.join(FILE_NAME))?;
        let whole = if root == home {
            File::default()
        } else {
            File::read(&root.join(FILE_NAME))?
        };
        let (request, harmless) = Request::split(&root.join(FILE_NAME), whole.clone());
        let trusted = request.is_granted(home);
        let project = if trusted { whole } else { harmless };

        let chosen = drafts
            .map(|folder| here.join(folder))
            .or(project.drafts)
            .or(user.drafts);
        let saved_model = file::Model::from_environment().over(project.model.over(user.model));
        let templates = project.templates.or(user.templates);
        let settings = Self {
            home: home.to_owned(),
            drafts: chosen
                .unwrap_or_else(|| home.join("drafts"))
                .components()
                .collect(),
            project: root.to_owned(),
            library: project.library.or(user.library),
            model: saved_model.config(templates.clone()),
            language: saved_model.language.clone(),
            templates,
            clients: [user.services.clients, project.services.clients].concat(),
            secret_patterns: [user.secrets.patterns, project.secrets.patterns].concat(),
            lint_strict: user.lint.strict || project.lint.strict,
            lint_disabled: [user.lint.disable, project.lint.disable].concat(),
            policy: user.gate.strictest(project.gate),
            signing_key: None,
            request,
            trusted,
            sandbox: variable("SKILLREC_SANDBOX")
                .or(project.sandbox)
                .or(user.sandbox),
            probed: OnceLock::new(),
            saved_model,
            warn,
        };
        settings.warn_if_withheld("drafts");
        settings.warn_if_withheld("secrets");
        settings.keep_drafts_from_agents()?;
        Ok(settings)
    }

    /// Applies the model flags. Call it before any use of the model, since it also says what was
    /// withheld.
    pub fn with_model(mut self, choice: impl Into<ModelChoice>) -> Result<Self> {
        let args = &choice.into();
        self.warn_if_withheld("templates");
        if !args.offline && args.model.is_none() {
            self.warn_if_withheld("model");
        }
        let chosen = file::Model::from_flags(args).over(self.saved_model.clone());
        self.language.clone_from(&chosen.language);
        self.model = chosen
            .config(self.templates.clone())
            .filter(|_| !args.offline);
        if self.model.is_none() && args.base_url.is_some() {
            return Err(
                Error::new("--base-url was given, but no model").hint("add --model PROVIDER/NAME")
            );
        }
        Ok(self)
    }

    pub fn recordings(&self) -> Result<Recordings> {
        Ok(Recordings::open(&self.home)?)
    }

    pub fn library(&self, place: impl Into<Place>) -> Result<Library> {
        Ok(match place.into() {
            Place::Folder(folder) => Library::at(&folder),
            Place::User => {
                let home = dirs::home_dir()
                    .ok_or_else(|| Error::new("cannot find your home folder").hint("set HOME"))?;
                Library::of_agents(&home)
            }
            Place::Default => {
                self.warn_if_withheld("library");
                self.library.as_ref().map_or_else(
                    || Library::of_agents(&self.project),
                    |folder| Library::at(folder),
                )
            }
        })
    }

    /// The libraries that an agent loads here: the project's, and then the user's.
    pub fn libraries(&self) -> Vec<Library> {
        [Place::Default, Place::User]
            .into_iter()
            .filter_map(|place| self.quiet().library(place).ok())
            .collect()
    }

    /// For text that may be committed or passed on.
    pub fn redactor(&self) -> Result<Redactor> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Ok(Redactor::new(
            std::env::vars_os().map(|(name, value)| (text(name), text(value))),
            &self.secret_patterns,
        )?)
    }

    pub fn lint_options(&self) -> Result<skill::lint::Options> {
        let rule = |name: &String| {
            name.parse()
                .map_err(|error| Error::from(error).hint("`skillrec lint --rules` lists them"))
        };
        Ok(skill::lint::Options {
            strict: self.lint_strict,
            disabled: self.lint_disabled.iter().map(rule).collect::<Result<_>>()?,
            secrets: skill::secrets::Finder::new(&self.secret_patterns)?,
        })
    }

    pub fn warn(&self, warning: Error) {
        (self.warn)(&warning);
    }

    /// The same settings, for work whose warnings must not reach the terminal.
    pub fn quiet(&self) -> Self {
        Self {
            warn: |_| {},
            ..self.clone()
        }
    }

    pub fn sandbox_name(&self) -> &str {
        self.sandbox.as_deref().unwrap_or("auto")
    }

    /// The chosen sandbox, probed. Replays in it can read neither recordings nor drafts.
    pub fn sandbox(&self) -> Result<Sandbox> {
        Ok(self.probe()??)
    }

    /// Like [`Self::sandbox`], but `None` if the user named none in particular and none works.
    pub fn sandbox_if_any(&self) -> Result<Option<Sandbox>> {
        match self.probe()? {
            Err(verifier::sandbox::Error::Unavailable {
                choice: Choice::Auto,
                ..
            }) => Ok(None),
            probed => Ok(Some(probed?)),
        }
    }

    fn probe(&self) -> Result<std::result::Result<Sandbox, verifier::sandbox::Error>> {
        if let Some(probed) = self.probed.get() {
            return Ok(Ok(probed.clone()));
        }
        self.warn_if_withheld("sandbox");
        let choice = sandbox_choice(self.sandbox_name())?;
        if choice == Choice::None {
            self.warn(Error::new(
                "the sandbox is turned off, so a replay can change anything that you can",
            ));
        }
        let hidden = [self.home.clone(), self.drafts.clone()];
        // A command that only verifies makes no store.
        let memory = self.home.is_dir().then(|| self.home.join("cache/probe"));
        let sandbox = Sandbox::select_with(choice, &hidden, memory.as_deref());
        Ok(sandbox.map(|sandbox| {
            self.probed
                .get_or_init(|| sandbox.caching_in(&self.unpacked()))
                .clone()
        }))
    }

    /// Where large start states stay unpacked between replays.
    pub fn unpacked(&self) -> PathBuf {
        self.home.join("cache/starts")
    }

    /// Where `verify --cached` keeps reports.
    pub fn reports(&self) -> PathBuf {
        self.home.join("cache/reports")
    }

    /// Where skillrec 0.1 kept a model's replies about one recording. They go when the recording
    /// does.
    pub fn replies(&self, recording: &str) -> PathBuf {
        self.home.join(REPLIES).join(recording)
    }

    /// The folder of the draft that is called `name`.
    pub fn draft(&self, name: &str) -> Result<PathBuf> {
        if name.is_empty() || name.contains('/') || name.starts_with('.') {
            return Err(
                Error::new(format!("`{name}` is a path, not the name of a draft"))
                    .hint("give the name alone, and its folder with --drafts DIR"),
            );
        }
        let folder = self.drafts.join(name);
        if folder.is_dir() {
            return Ok(folder);
        }
        let is_recorded = self.home.join("recordings").join(name).is_dir();
        let hint = match is_recorded {
            true => format!("run `skillrec draft {name}` to draft that recording"),
            false => "`skillrec list` shows the drafts".to_owned(),
        };
        Err(Error::new(format!(
            "there is no draft named `{name}` in {}",
            display::path(&self.drafts)
        ))
        .hint(hint))
    }

    /// The names of the drafts, sorted.
    pub fn draft_names(&self) -> Vec<String> {
        let folders = std::fs::read_dir(&self.drafts)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|it| it.path().is_dir());
        let mut names: Vec<String> = folders
            .filter_map(|folder| folder.file_name().into_string().ok())
            .collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// Tells the user if the project's file has settings starting with `prefix` that did not count.
    pub fn warn_if_withheld(&self, prefix: &str) {
        let keys: Vec<&str> = self
            .request
            .values
            .keys()
            .copied()
            .filter(|key| key.starts_with(prefix))
            .collect();
        if !self.trusted && !keys.is_empty() {
            let file = display::path(&self.request.file);
            let warning = Error::new(format!(
                "ignoring `{}` in {file}, which you have not agreed to",
                keys.join("`, `")
            ));
            self.warn(
                warning.hint(
                    "`skillrec config trust` shows what the file asks for, and lets you agree",
                ),
            );
        }
    }

    fn keep_drafts_from_agents(&self) -> Result<()> {
        let real = skill::places::resolve(&self.drafts);
        let library = self
            .library
            .clone()
            .filter(|library| real.starts_with(skill::places::resolve(library)));
        match skill::places::loaded_by_agents(&self.drafts).or(library) {
            None => Ok(()),
            Some(loaded) => Err(Error::new(format!(
                "drafts cannot be kept in {}",
                display::path(&self.drafts)
            ))
            .because(format!(
                "agents load the skills in {}, and a draft has not passed the gate",
                display::path(&loaded)
            ))
            .hint("choose another folder with --drafts DIR, or with `drafts` in skillrec.toml")),
        }
    }
}

/// `SKILLREC_HOME`, or its default.
pub fn home() -> Result<PathBuf> {
    let chosen = std::env::var_os("SKILLREC_HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from);
    let home = chosen.or_else(|| Some(dirs::data_dir()?.join("skillrec")));
    let home =
        home.ok_or_else(|| Error::new("cannot find your data folder").hint("set SKILLREC_HOME"))?;
    Ok(std::path::absolute(home)?)
}

fn sandbox_choice(name: &str) -> Result<Choice> {
    name.trim().to_lowercase().parse().map_err(|_| {
        Error::new(format!("`{name}` is not a sandbox"))
            .hint("set SKILLREC_SANDBOX, or `sandbox` in skillrec.toml, to auto, bubblewrap, landlock or none")
    })
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// Replaces one of the user's private files, whole or not at all.
fn save(path: &Path, text: &str) -> Result<()> {
    atomic::write(&skill::places::resolve(path), text, Access::Private)
        .map_err(Error::io("write", path))
}
