//! Secrets that a person gives in a sentence, as in a request to an agent.

use std::sync::LazyLock;

use regex::Regex;

use super::{Found, values};

/// A word for a secret, then up to a few words that say whose it is, then the word or sign that leads to its value.
static INTRODUCED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?-u:\b|_)(?:pass(?:word|wort|wd|phrase|code)?|pwd?|pin|secret|token|api[ _-]?key)(?-u:\b)|密码|口令|密钥";
    let lead = r#"(?:(?: +[^\s"'`,;:=]+){0,4}? +(?:is|to|be|as)(?: +now)? |[^\s:=：是为成]{0,4} *[:=：是为成])"#;
    let value = r#""(?<double>[^"\n]+)"|'(?<single>[^'\n]+)'|`(?<code>[^`\n]+)`|(?<bare>[!-~]+)"#;
    Regex::new(&format!("(?i)(?:{name})(?<lead>{lead})? *(?:{value})")).expect("a built-in pattern")
});

/// The values that `request` introduces as passwords or tokens.
pub fn given_in_prose(request: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for parts in INTRODUCED.captures_iter(request) {
        let quoted = ["double", "single", "code"].map(|name| parts.name(name));
        let quoted = quoted.into_iter().flatten().next();
        let Some(whole) = quoted.or(parts.name("bare")) else {
            continue;
        };
        let value = match quoted {
            Some(_) => whole.as_str(),
            None => whole.as_str().trim_end_matches(['.', ',', ';', ')']),
        };
        let lead = parts.name("lead").map(|lead| lead.as_str().trim());
        let is_stated = lead.is_some_and(|lead| !lead.ends_with("to") && !lead.ends_with("as"));
        // "The password is wrong" and "move the token to config.yaml" give none.
        let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
        let is_odd = value.contains(|c: char| c.is_ascii_digit() || "!#$%&*@^".contains(c));
        let is_phrase = value.split(['-', '_']).count() >= 3 || value.len() >= 14;
        let is_secret = match (lead, quoted) {
            (Some(_), Some(_)) => true,
            (Some(_), None) if is_number => is_stated || value.len() >= 6,
            (Some(_), None) => is_odd || is_phrase,
            (None, _) => values::is_mixed(value),
        };
        let is_place = value.contains('/') && !values::is_generated(value);
        let is_variable = value
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        if is_secret
            && value.len() >= 4
            && !is_place
            && !is_variable
            && values::is_literal(value)
            && !values::is_version(value)
            && !values::holds_dummy(value.as_bytes())
        {
            found.push(Found {
                range: whole.start()..whole.start() + value.len(),
                line: request[..whole.start()].matches('\n').count() + 1,
                kind: "password",
                variable: "PASSWORD".into(),
            });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn given(request: &str) -> Vec<&str> {
        let found = given_in_prose(request).into_iter();
        found.map(|found| &request[found.range]).collect()
    }

    #[test]
    fn a_password_in_a_sentence_is_found() {
        for (request, password) in [
            ("Dump the shop. The password is tulip88.", "tulip88"),
            (
                "the password for the staging database is 'blue moon'",
                "blue moon",
            ),
            (
                "set the admin password to wet-paper-lantern",
                "wet-paper-lantern",
            ),
            ("log in as bot with password Autumn2026!", "Autumn2026!"),
            ("PIN: 4471", "4471"),
            ("数据库密码是tulip88，请导出", "tulip88"),
        ] {
            assert_eq!(given(request), [password]);
        }
    }

    #[test]
    fn talk_about_passwords_is_left_alone() {
        for request in [
            "The password is wrong, so add a password reset page",
            "move the token to config/app2.yaml",
            "pin requests to 2.31.0 and set the token limit to 4096",
            "rename the secret to DB_ADMIN_PASSWORD",
            "the password is dummy-PASSWORD-value",
        ] {
            assert_eq!(given(request), [""; 0], "{request}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_request_can_be_searched(request in "(password|密码| is |：|[ '\"`.a1é]){0,12}") {
            prop_assert!(given(&request).iter().all(|value| !value.is_empty()));
        }
    }
}
