//! A value: a literal of the recording that will be another next time, and where it then comes from.

use std::collections::BTreeSet;

use regex::Regex;
use verifier::replay::Location;

use super::StepId;
use crate::shell::Edge;

#[derive(Debug, Clone, Default)]
pub(crate) struct Value {
    /// The script's variable.
    pub(crate) name: String,
    /// None for a form that only ever follows another value.
    pub(crate) flag: Option<String>,
    pub(crate) kind: Kind,
    /// As the commands spell it.
    pub(crate) recorded: String,
    /// For a path, what it named in the recording. A file from elsewhere has another place in a replay.
    pub(crate) location: Option<Location>,
    pub(crate) source: Source,
    /// What the flag accepts.
    pub(crate) shapes: Vec<Shape>,
    pub(crate) proofs: BTreeSet<Proof>,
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
    /// The date, this many days ago.
    Clock {
        days_ago: u8,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    Case(Style),
    /// These parts of a version, counted from 1.
    Parts(usize, usize),
    /// A number with zeros before it, up to this width.
    Padded(usize),
    /// A file's name without its folder, with `start` and `end` in place of `old_start` and `old_end`.
    /// A name that lacks those loses only its ending.
    Renamed {
        old_start: String,
        old_end: String,
        start: String,
        end: String,
    },
}

/// A way to write several words as one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Style {
    Snake,
    Kebab,
    Camel,
    Pascal,
    Upper,
    Title,
    Words,
}

/// How a value is taken out of a text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Pick {
    /// What follows this in the first line that begins so.
    After(String),
    /// This word of a single line, counted from 1.
    Word(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Lookup {
    InFile {
        file: Location,
        pick: Pick,
    },
    LatestTag,
    CurrentBranch,
    /// The highest number that follows `start` in the names in `folder`, plus this much.
    Highest {
        folder: Location,
        start: String,
        width: usize,
        plus: u8,
    },
}

/// An independent proof that the script is right with another value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Proof {
    Rename,
    Vary,
    Succession,
    OtherRecording,
}

/// A condition on the text that a flag is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Version,
    Date,
    Whole,
    Number,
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
    /// It begins an argument.
    NoOption,
}

impl Default for Source {
    fn default() -> Self {
        Self::Chosen { default: None }
    }
}

impl Value {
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
        if matches!(self.source, Source::Found(Lookup::Highest { .. })) {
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

/// The words of a name, in lower case: `userCard`, `user-card` and `USER_CARD` have the same.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if c.is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(c.to_ascii_lowercase());
        previous = c;
    }
    spaced
        .split([' ', '-', '_'])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Style {
    pub(crate) const ALL: [Self; 7] = [
        Self::Snake,
        Self::Kebab,
        Self::Camel,
        Self::Pascal,
        Self::Upper,
        Self::Title,
        Self::Words,
    ];

    /// The script's `in_style` does the same.
    pub(crate) fn of(self, name: &str) -> String {
        let spell = |(at, word): (usize, String)| match self {
            Self::Upper => word.to_ascii_uppercase(),
            Self::Camel if at == 0 => word,
            Self::Camel | Self::Pascal | Self::Title => word
                .char_indices()
                .map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c })
                .collect(),
            Self::Snake | Self::Kebab | Self::Words => word,
        };
        let joint = match self {
            Self::Snake | Self::Upper => "_",
            Self::Kebab => "-",
            Self::Camel | Self::Pascal => "",
            Self::Title | Self::Words => " ",
        };
        words_of(name)
            .into_iter()
            .enumerate()
            .map(spell)
            .collect::<Vec<_>>()
            .join(joint)
    }

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Form {
    pub(crate) fn of(&self, text: &str) -> String {
        match self {
            Self::Case(style) => style.of(text),
            Self::Parts(first, last) => text
                .split(['.', '-', '+'])
                .take(*last)
                .skip(first - 1)
                .collect::<Vec<_>>()
                .join("."),
            Self::Padded(width) => format!("{text:0>width$}"),
            Self::Renamed {
                old_start,
                old_end,
                start,
                end,
            } => {
                let name = text.rsplit('/').next().unwrap_or_default();
                let shared = name
                    .strip_prefix(old_start)
                    .and_then(|rest| rest.strip_suffix(old_end));
                format!(
                    "{start}{}{end}",
                    shared.unwrap_or(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
                )
            }
        }
    }
}

impl Proof {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Rename => "rename",
            Self::Vary => "vary",
            Self::Succession => "succession",
            Self::OtherRecording => "other-recording",
        }
    }
}

impl Shape {
    /// A regular expression that bash and Rust read alike.
    pub(crate) fn pattern(self) -> &'static str {
        match self {
            Self::Version => "^[0-9][0-9A-Za-z.+-]*$",
            Self::Date => "^[0-9]{4}-[0-9]{2}(-[0-9]{2})?$",
            Self::Whole => "^[0-9]+$",
            Self::Number => "^[0-9]+([.][0-9]+)?$",
            Self::Url => "^[a-z]+://[^[:space:]]+$",
            Self::YesOrNo => "^(yes|no)$",
            Self::Harmless => r#"^[^"'\\;|&$`(){}<>[:space:]]+$"#,
            Self::HarmlessWords => r#"^[^"'\\;|&$`(){}<>]+$"#,
            Self::Unquoted => r#"^[^"'\\`]+$"#,
            Self::FileName => "^[^./][^/]*$",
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_any_style_gives_every_other() {
        let forms = [
            "user_card",
            "user-card",
            "userCard",
            "UserCard",
            "USER_CARD",
            "User Card",
            "user card",
        ];
        for name in forms {
            assert_eq!(Style::ALL.map(|style| style.of(name)), forms);
        }
    }

    #[test]
    fn a_version_has_parts_and_a_number_a_width() {
        assert_eq!(
            [Form::Parts(3, 3), Form::Parts(1, 2)].map(|form| form.of("1.4.8-rc1")),
            ["8", "1.4"]
        );
        assert_eq!(Form::Padded(3).of("9"), "009");
    }
}
