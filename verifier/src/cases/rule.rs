//! What must hold after a case whose whole result nobody knows, such as next time's.

use serde::{Deserialize, Serialize};

use crate::outcome::{Form, Mismatch, OLD_COMMIT, Outcome, text};

/// A `path` is spelled as in an expected result, so `.git` stands for the new commits and refs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "rule", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Rule {
    /// The path is changed, and then holds the text.
    Writes {
        path: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
    },
    /// The path still holds the text.
    Keeps {
        path: String,
        text: String,
    },
    /// The path holds the text no more often than this.
    AtMost {
        path: String,
        text: String,
        times: usize,
    },
    /// The text stands somewhere after the other.
    Follows {
        path: String,
        text: String,
        after: String,
    },
    Untouched {
        path: String,
    },
    /// The script ends with a status other than 0. What it did until then may stay.
    Stops,
}

impl Rule {
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Writes { path, .. }
            | Self::Keeps { path, .. }
            | Self::AtMost { path, .. }
            | Self::Follows { path, .. }
            | Self::Untouched { path } => Some(path),
            Self::Stops => None,
        }
    }

    /// Its path and its texts.
    pub(super) fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Writes { path, text }
            | Self::Keeps { path, text }
            | Self::AtMost { path, text, .. } => vec![path, text],
            Self::Follows { path, text, after } => vec![path, text, after],
            Self::Untouched { path } => vec![path],
            Self::Stops => Vec::new(),
        }
    }

    /// How `outcome` breaks it.
    pub fn check(&self, outcome: &Outcome) -> Option<Mismatch> {
        let path = self.path()?;
        let fault = |summary: String| Some(Mismatch::new(path, summary));
        let Some(item) = outcome.item(path) else {
            return match self {
                Self::Writes { .. } => fault("was not made or changed, but should be".into()),
                _ => None,
            };
        };
        // What the history already held may well name an old value.
        let is_new = |line: &&str| item.form != Form::Git || !line.contains(OLD_COMMIT);
        let content: String = item.text.split_inclusive('\n').filter(is_new).collect();
        let escaped = |wanted: &str| text::escape(wanted.as_bytes());
        let lines_with = |wanted: &str| -> String {
            let lines = content.split_inclusive('\n');
            let wanted = escaped(wanted);
            lines.filter(|line| line.contains(&wanted)).collect()
        };
        let is_deleted = item.form == Form::Deleted;
        match self {
            Self::Untouched { .. } | Self::Writes { .. } | Self::Keeps { .. } if is_deleted => {
                fault("was deleted, but should stay".into())
            }
            Self::Untouched { .. } => fault("was changed, but should stay as it is".into()),
            Self::Writes { text, .. } if !content.contains(&escaped(text)) => {
                fault(format!("lacks `{text}`"))
            }
            Self::Keeps { text, .. } if !content.contains(&escaped(text)) => Some(
                Mismatch::new(path, "lost text that should stay").between(&format!("{text}\n"), ""),
            ),
            Self::AtMost { text, times, .. }
                if content.matches(&escaped(text)).count() > *times =>
            {
                let summary = format!("gained `{text}`, which does not belong to this occasion");
                Some(Mismatch::new(path, summary).between("", &lines_with(text)))
            }
            Self::Follows { text, after, .. } => {
                let is_before = content.rfind(&escaped(text))? < content.find(&escaped(after))?;
                fault(format!("has `{text}` before `{after}`, out of order")).filter(|_| is_before)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use snapshot::RelPath;

    use super::*;

    #[test]
    fn each_rule_is_kept_by_one_outcome_and_broken_by_another() {
        let holds = |rule: &str, content: Option<&str>| {
            let rule: Rule = serde_yaml::from_str(&format!("{{path: a, rule: {rule}}}")).unwrap();
            let mut outcome = Outcome::default();
            if let Some(content) = content {
                let path = RelPath::new("a").unwrap();
                outcome.insert(&path, Form::Text, None, content.into());
            }
            rule.check(&outcome).is_none()
        };
        for (rule, kept, broken) in [
            ("writes", Some(""), None),
            ("writes, text: x", Some("x"), Some("y")),
            ("keeps, text: x", None, Some("y")),
            ("at-most, text: x, times: 1", Some("x"), Some("x x")),
            ("follows, text: y, after: x", Some("x y"), Some("y x")),
            ("untouched", None, Some("x")),
        ] {
            assert!(holds(rule, kept) && !holds(rule, broken), "{rule}");
        }
    }
}
