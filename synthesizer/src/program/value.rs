//! A value: a literal of the recording that will be another next time, and where it then comes
//! from.

use std::collections::BTreeSet;

use judge::forms::{self, Period};
use regex::Regex;
use verifier::replay::Location;

use super::StepId;
use crate::shell::{Edge, Line};

#[derive(Debug, Clone, Default)]
pub(crate) struct Value {
    /// The script's variable.
    pub(crate) name: String,
    /// None for a form that only ever follows another value.
    pub(crate) flag: Option<String>,
    pub(crate) kind: Kind,
    /// As the commands spell it.
    pub(crate) recorded: String,
    /// For a path, what it named in the recording. A file from elsewhere has another place in a
    /// replay.
    pub(crate) location: Option<Location>,
    pub(crate) source: Source,
    /// What may give it next time. Until someone confirms that, the script only suggests it.
    pub(crate) guess: Option<Lookup>,
    /// What the flag accepts.
    pub(crate) shapes: BTreeSet<Shape>,
    /// It stands only where it was found, and not wherever its text does.
    pub(crate) is_placed: bool,
    /// It says where a call to a service goes.
    pub(crate) is_target: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    InputFile,
    InputFolder,
    /// A file that is there before the task, and is changed by it.
    EditedFile,
    OutputFile,
    OutputFolder,
    Url,
    Version,
    Date,
    /// A process id, a commit or the like, which is never right a second time.
    Id,
    /// A branch or a tag that is there before the task.
    Ref,
    Number,
    /// The name of something that the task makes.
    Name,
    #[default]
    Text,
    /// `yes` or `no`, for steps that only some recordings have.
    Switch,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Source {
    /// The caller gives it. It has no default if the recorded value would be wrong next time.
    Chosen {
        default: Option<String>,
    },
    Form {
        of: String,
        form: Form,
    },
    /// An earlier step prints it.
    Printed {
        step: StepId,
        pick: Pick,
    },
    Found(Lookup),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    Spelled(forms::Form),
    /// A file's name without its folder, with `start` and `end` in place of `old_start` and
    /// `old_end`. A name that lacks those loses only its ending.
    Renamed {
        old_start: String,
        old_end: String,
        start: String,
        end: String,
    },
}

/// How a value is taken out of a text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Pick {
    /// What follows this in the first line that begins so.
    After(String),
    /// This word of a single line, counted from 1.
    Word(usize),
}

/// How the script finds a value before any step runs.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Lookup {
    /// What stands at a place of this file. `words` are the arguments of the script's `token_in`.
    Token {
        file: Location,
        words: Vec<String>,
    },
    Today,
    Yesterday,
    CurrentBranch,
    /// The latest tag that has a number after `start`.
    LatestTag {
        start: String,
    },
    /// The highest number that follows `start` in the names in `folder`, plus this much.
    Highest {
        folder: Location,
        start: String,
        width: usize,
        plus: u8,
    },
    /// What this step of the recording printed. `look` is its command, if that needs no other step.
    Printed {
        step: StepId,
        look: Option<String>,
        pick: Pick,
    },
}

/// A condition on the text that a flag is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    Version,
    Whole,
    Number,
    /// Letters and digits.
    Plain,
    Url,
    YesOrNo,
    /// It stands in code, outside any string.
    Harmless,
    /// The same, for a value that has spaces.
    HarmlessWords,
    /// It stands in a longer text whose language is not known.
    Unquoted,
    /// It is part of a file's name.
    FileName,
    /// It stands in code as a name of one word, which does not show how a longer one is joined.
    Identifier,
    /// It begins an argument.
    NoOption,
}

impl Default for Source {
    fn default() -> Self {
        Self::Chosen { default: None }
    }
}

impl Source {
    pub(crate) fn lookup(&self) -> Option<&Lookup> {
        match self {
            Self::Found(lookup) => Some(lookup),
            _ => None,
        }
    }

    /// The variables that it is worked out from.
    pub(crate) fn needs(&self) -> BTreeSet<String> {
        match self {
            Self::Form { of, .. } => [of.clone()].into(),
            Self::Found(Lookup::Token { words, .. }) => {
                Line::new(format!(": {}", words.join(" "))).parsed.uses
            }
            _ => BTreeSet::new(),
        }
    }
}

impl Value {
    pub(crate) fn new(kind: Kind, recorded: &str, source: Source) -> Self {
        Self {
            kind,
            recorded: recorded.to_owned(),
            source,
            ..Self::default()
        }
    }

    /// The format in which a date or a period is given.
    pub(crate) fn date_format(&self) -> Option<&'static str> {
        Some(
            Period::read(&self.recorded)
                .filter(|_| self.kind == Kind::Date)?
                .1,
        )
    }

    pub(crate) fn is_required(&self) -> bool {
        self.source == Source::Chosen { default: None }
    }

    pub(crate) fn is_chosen(&self) -> bool {
        matches!(self.source, Source::Chosen { .. })
    }

    pub(crate) fn default_text(&self) -> Option<&str> {
        if let Source::Chosen { default } = &self.source {
            default.as_deref()
        } else {
            None
        }
    }

    /// What the script's variable holds when the flag is given `text`.
    pub(crate) fn as_held(&self, text: &str) -> String {
        if self.kind.is_path() && text.starts_with('-') {
            format!("./{text}")
        } else {
            text.to_owned()
        }
    }

    pub(crate) fn edge(&self) -> Edge {
        // A counter may follow a letter, as in `V3__users.sql`.
        if matches!(
            self.guess.as_ref().or(self.source.lookup()),
            Some(Lookup::Highest { .. })
        ) {
            Edge::Digits
        } else {
            self.kind.edge()
        }
    }

    /// What stands for the value in SKILL.md.
    pub(crate) fn placeholder(&self) -> String {
        self.flag
            .as_deref()
            .map_or(self.name.as_str(), |flag| &flag[2..])
            .replace('-', "_")
            .to_uppercase()
    }
}

impl Kind {
    pub(crate) fn is_path(self) -> bool {
        self <= Self::OutputFolder
    }

    pub(crate) fn is_input(self) -> bool {
        self <= Self::EditedFile
    }

    pub(crate) fn is_output(self) -> bool {
        matches!(self, Self::OutputFile | Self::OutputFolder)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::InputFile | Self::EditedFile | Self::OutputFile => "file",
            Self::InputFolder | Self::OutputFolder => "folder",
            Self::Url => "URL",
            Self::Version => "version",
            Self::Date => "date",
            Self::Id => "id",
            Self::Number => "number",
            Self::Ref | Self::Name | Self::Text | Self::Switch => "text",
        }
    }

    pub(crate) fn edge(self) -> Edge {
        match self {
            Self::InputFile | Self::EditedFile | Self::OutputFile => Edge::File,
            Self::InputFolder | Self::OutputFolder => Edge::Folder,
            Self::Version => Edge::Version,
            Self::Id | Self::Number => Edge::Number,
            Self::Url | Self::Date | Self::Ref | Self::Name | Self::Text | Self::Switch => {
                Edge::Word
            }
        }
    }
}

impl Shape {
    /// A regular expression that bash and Rust read alike.
    pub(crate) fn pattern(self) -> &'static str {
        match self {
            Self::Version => "^[0-9][0-9A-Za-z.+-]*$",
            Self::Plain => "^[0-9A-Za-z][0-9A-Za-z._-]*$",
            Self::Whole => "^[0-9]+$",
            Self::Number => "^[0-9]+([.][0-9]+)?$",
            Self::Url => "^[a-z]+://[^[:space:]]+$",
            Self::YesOrNo => "^(yes|no)$",
            Self::Harmless => r#"^[^"'\\;|&$`(){}<>[:space:]]+$"#,
            Self::HarmlessWords => r#"^[^"'\\;|&$`(){}<>]+$"#,
            Self::Unquoted => r#"^[^"'\\`]+$"#,
            Self::FileName => "^[^./][^/]*$",
            Self::Identifier => "^[0-9A-Za-z_]+$",
            Self::NoOption => "^[^-]",
        }
    }

    pub(crate) fn accepts(self, text: &str) -> bool {
        Regex::new(self.pattern()).is_ok_and(|pattern| pattern.is_match(text))
    }

    /// The key of its description among the words.
    pub(crate) fn key(self) -> String {
        format!("shape_{self:?}").to_lowercase()
    }
}
