//! A parameter: a recorded value that the script takes from a flag.

use crate::action::Line;
use crate::shell::{Edge, Insert, Site, replace, sites, splice};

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
    Number,
    #[default]
    Text,
    /// A word that holds a value's place for a moment.
    Mark,
}

impl Kind {
    pub(crate) fn is_path(self) -> bool {
        self <= Self::OutputFolder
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
            Self::Text | Self::Mark => "text",
        }
    }

    fn edge(self) -> Edge {
        match self {
            Self::InputFile | Self::EditedFile | Self::OutputFile => Edge::File,
            Self::InputFolder | Self::OutputFolder => Edge::Folder,
            Self::Version => Edge::Version,
            Self::Mark => Edge::Anywhere,
            Self::Id | Self::Number => Edge::Number,
            Self::Url | Self::Date | Self::Text => Edge::Text,
        }
    }
}

/// The values that a flag accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Form {
    /// An extended regular expression.
    pub(crate) pattern: &'static str,
    pub(crate) what: &'static str,
}

impl Form {
    pub(crate) const ANY: Self = Self { pattern: ".", what: "a value" };
    /// For a value that is put into a string of another language, such as awk or SQL.
    pub(crate) const UNQUOTED: Self =
        Self { pattern: "^[^\"'\\&|]+$", what: "a value without quotes, backslashes, & or |" };
    pub(crate) const WORDS: Self =
        Self { pattern: "^[^]\"'\\&|/#*$^[]+$", what: "text without quotes or any of \\ & | / # * $ ^ [ ]" };
    pub(crate) const PLAIN_PATH: Self =
        Self { pattern: "^[[:alnum:]_./-]+$", what: "a path of letters, digits and . _ - /" };
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Parameter {
    pub(crate) flag: String,
    pub(crate) variable: String,
    pub(crate) kind: Kind,
    /// As the commands spell it.
    pub(crate) value: String,
    /// As it is passed to the flag on the recording's machine, which differs for a file outside the workspace.
    pub(crate) recorded: String,
    /// The recorded value would be wrong next time, so there is no default.
    pub(crate) required: bool,
    /// The default of the skill's previous version, where that is not the recorded value.
    pub(crate) inherited: Option<String>,
    /// Where a value as short as `3` is meant: the program, and the text that leads up to it.
    pub(crate) place: Option<(String, String)>,
    /// Set where not every value can be carried into the commands.
    pub(crate) restriction: Option<Form>,
    pub(crate) about: String,
    pub(crate) proof: String,
}

impl Parameter {
    pub(crate) fn sites<'a>(&self, line: &'a Line) -> Vec<Site<'a>> {
        let mut found = sites(&line.text, &line.parsed, &self.value, self.kind.edge());
        found.retain(|site| {
            let call =
                line.parsed.calls.iter().find(|call| call.words.iter().any(|word| word.range == site.word.range));
            let position = call.and_then(|call| call.words.iter().position(|word| word.range == site.word.range));
            // A folder may share its name with a program or a subcommand, as `test` and `build` do.
            let is_command = position == Some(0) && !site.word.text.contains('/')
                || position == Some(1)
                    && site.word.text == self.value
                    && self.kind.edge() == Edge::Folder
                    && call.is_some_and(|call| crate::programs::look_up(call).key().contains(' '));
            let is_prose = self.kind.edge() == Edge::Folder
                && !self.value.contains('/')
                && site.quoting.is_some()
                && !site.word.text.contains(&format!("{}/", self.value))
                && !site.word.text.ends_with(&format!("={}", self.value));
            !is_command && !is_prose && self.place.as_ref().is_none_or(|wanted| *wanted == place(line, site))
        });
        found
    }

    /// `line` with `insert` wherever it has this parameter's value.
    pub(crate) fn put(&self, line: &Line, insert: Insert) -> Line {
        let found = self.sites(line);
        if found.is_empty() { line.clone() } else { Line::new(replace(&line.text, &found, insert)) }
    }

    /// Whether plain text, such as a file or what a step printed, holds the value.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.kind.edge().matches(text, &self.value).next().is_some()
    }

    pub(crate) fn replaced_in(&self, text: &str, other: &str) -> String {
        splice(text, self.kind.edge().matches(text, &self.value).map(|range| (range, other.to_owned())).collect())
    }

    pub(crate) fn default_value(&self) -> &str {
        self.inherited.as_ref().unwrap_or(&self.value)
    }

    pub(crate) fn form(&self) -> Option<Form> {
        let form = |pattern, what| Some(Form { pattern, what });
        let digits = self.value.chars().all(|c| c.is_ascii_digit());
        match self.kind {
            Kind::Version => form("^[0-9][0-9A-Za-z.+-]*$", "a version such as 1.2.3"),
            Kind::Date => form("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", "a date such as 2030-01-31"),
            Kind::Id | Kind::Number if digits && self.kind == Kind::Id => form("^[0-9]+$", "a whole number"),
            Kind::Number if self.value.parse::<f64>().is_ok() => form("^[0-9]+([.][0-9]+)?$", "a number"),
            Kind::Id | Kind::Number => form("^[[:alnum:]][[:alnum:]%._-]*$", "one word of letters and digits"),
            Kind::Url => form("^[a-z]+://[^[:space:]]+$", "a URL"),
            _ => self.restriction.or(self.required.then_some(Form::ANY)),
        }
    }

    /// What stands for a required value in SKILL.md.
    pub(crate) fn placeholder(&self) -> String {
        self.flag.trim_start_matches('-').replace('-', "_").to_uppercase()
    }
}

/// The program that `site` is given to, and what leads up to it: the start of its word, or else the option before it.
pub(crate) fn place(line: &Line, site: &Site) -> (String, String) {
    let holds = |word: &crate::shell::Word| word.range == site.word.range;
    let call = line.parsed.calls.iter().find(|call| call.words.iter().chain(&call.assignments).any(holds));
    let start = line.text[site.word.range.start..site.range.start].trim_matches(['\'', '"']);
    let start = start.trim_end().rsplit(|c: char| c.is_whitespace() || "'\"".contains(c)).next().unwrap_or_default();
    let option =
        call.and_then(|call| call.words.windows(2).find(|pair| holds(&pair[1]))).map(|pair| pair[0].text.as_str());
    let lead =
        if start.is_empty() { option.filter(|option| option.starts_with('-')).unwrap_or_default() } else { start };
    (call.map_or(String::new(), |call| crate::programs::look_up(call).call.program().to_owned()), lead.to_owned())
}

/// `line` with each parameter's variable in place of its value. Longer values go first, as one may hold another.
pub(crate) fn with_variables(line: &Line, parameters: &[Parameter]) -> Line {
    let mut ordered: Vec<&Parameter> = parameters.iter().collect();
    ordered.sort_by_key(|parameter| std::cmp::Reverse(parameter.value.len()));
    ordered
        .into_iter()
        .fold(line.clone(), |line, parameter| parameter.put(&line, Insert::Variable(&parameter.variable)))
}
