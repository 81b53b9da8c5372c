//! The embedded templates and the input of each. Internal to skillrec: no stable interface.

pub mod draft;
pub mod model;
pub mod runtime;
pub mod templates;
pub mod words;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

/// A template that does not parse, or that names something its input lacks.
#[derive(Debug, thiserror::Error)]
#[error("template `{name}` could not be rendered: {cause}")]
pub struct Error {
    name: String,
    cause: minijinja::Error,
}

/// Renders `source`. Values are inserted as they are and never read as template text.
///
/// A line that holds only a block tag leaves no trace, and an unknown variable is an error.
/// Comments are `{## … ##}`, because the usual `{#` also begins the shell's `${#list}`.
pub fn render(name: &str, source: &str, input: &impl Serialize) -> Result<String, Error> {
    let rendered = environment()
        .and_then(|environment| environment.render_named_str(name, source, Serde(input)));
    rendered.map_err(|cause| Error {
        name: name.to_owned(),
        cause,
    })
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut syntax = SyntaxConfig::builder();
    syntax
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .comment_delimiters("{##", "##}");
    let mut environment = Environment::new();
    environment.set_syntax(syntax.build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    Ok(environment)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::render;

    #[test]
    fn values_stay_text_and_unknown_names_are_errors() {
        let input = BTreeMap::from([("text", "{{ 1 + 1 }} <b>")]);
        assert_eq!(
            render("a.html", "${#list} {{ text }}\n", &input).unwrap(),
            "${#list} {{ 1 + 1 }} <b>\n"
        );
        assert!(render("a", "{{ txet }}", &input).is_err());
    }
}
