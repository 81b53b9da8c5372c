//! Secrets that are known by their form alone.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Candidate, Source, built_in};

pub(super) struct Shape {
    pub kind: &'static str,
    variable: &'static str,
    /// Starts with literal text, which keeps the search fast.
    pattern: &'static str,
    /// Its usual length, if it has one. That tells where it ends when it is broken across lines.
    pub length: Option<usize>,
    /// A start, and how many random characters complete it. No whole token is spelled out for scanners to trip on.
    #[cfg(test)]
    pub example: (&'static str, usize),
}

macro_rules! shapes {
    ($($kind:literal, $variable:literal, $pattern:expr, $length:expr, $example:expr;)*) => {
        &[$(Shape { kind: $kind, variable: $variable, pattern: $pattern, length: $length, #[cfg(test)] example: $example }),*]
    };
}

/// The armour line, optional headers, at least one line of key, and the end line if the text goes that far. Line
/// breaks may be escaped, as in JSON.
const PRIVATE_KEY: &str = concat!(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----",
    r"(?:(?:\s|\\[rn])+[A-Za-z-]+: [^\r\n\\]*)*",
    r"(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{40,})+",
    r"(?:(?:[\sA-Za-z0-9+/=]|\\[rn])*-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?",
);

pub(super) const SHAPES: &[Shape] = shapes! {
    "private key", "PRIVATE_KEY", PRIVATE_KEY, None, ("-----BEGIN RSA PRIVATE KEY-----\n", 64);
    "age private key", "AGE_SECRET_KEY", r"AGE-SECRET-KEY-1[0-9A-Z]{58}", Some(74), ("AGE-SECRET-KEY-1", 58);
    "GitHub token", "GITHUB_TOKEN", r"gh[pousr]_[A-Za-z0-9]{30,}", Some(40), ("ghp_", 36);
    "GitHub token", "GITHUB_TOKEN", r"github_pat_\w{40,}", Some(93), ("github_pat_", 82);
    "GitLab token", "GITLAB_TOKEN", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}", Some(26), ("glpat-", 20);
    "AWS access key", "AWS_ACCESS_KEY_ID", r"A[KS]IA[A-Z0-9]{16}", Some(20), ("AKIA", 16);
    "Anthropic key", "ANTHROPIC_API_KEY", r"sk-ant-[\w-]{24,}", None, ("sk-ant-api03-", 95);
    "OpenAI key", "OPENAI_API_KEY", r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{24,}", None, ("sk-proj-", 120);
    "API key", "API_KEY", r"sk-[A-Za-z0-9]{32,}", None, ("sk-", 48);
    "Stripe key", "STRIPE_API_KEY", r"[sr]k_(?:live|test)_[A-Za-z0-9]{20,}", None, ("sk_live_", 24);
    "webhook secret", "WEBHOOK_SECRET", r"whsec_[A-Za-z0-9+/]{24,}", None, ("whsec_", 32);
    "Slack token", "SLACK_TOKEN", r"x(?:ox[abeprs]|app)-\d[A-Za-z0-9-]{18,}", None, ("xoxb-1234567-", 24);
    "Slack webhook", "SLACK_WEBHOOK_URL", r"https://hooks\.slack\.com/services/T\w+/B\w+/\w{20,}", None,
        ("https://hooks.slack.com/services/T01/B01/", 24);
    "Discord webhook", "DISCORD_WEBHOOK_URL", r"https://discord\.com/api/webhooks/\d+/[\w-]{40,}", None,
        ("https://discord.com/api/webhooks/12/", 68);
    "Google API key", "GOOGLE_API_KEY", r"AIza[\w-]{35}", Some(39), ("AIza", 35);
    "Google access token", "GOOGLE_ACCESS_TOKEN", r"ya29\.[\w.-]{40,}", None, ("ya29.", 100);
    "Google client secret", "GOOGLE_CLIENT_SECRET", r"GOCSPX-[\w-]{28}", Some(35), ("GOCSPX-", 28);
    "npm token", "NPM_TOKEN", r"npm_[A-Za-z0-9]{36}", Some(40), ("npm_", 36);
    "PyPI token", "PYPI_TOKEN", r"pypi-AgE[\w-]{50,}", None, ("pypi-AgE", 150);
    "Hugging Face token", "HF_TOKEN", r"hf_[A-Za-z0-9]{34,}", Some(37), ("hf_", 34);
    "Docker token", "DOCKER_TOKEN", r"dckr_pat_[\w-]{24,}", Some(36), ("dckr_pat_", 27);
    "Vault token", "VAULT_TOKEN", r"hv[sb]\.[\w-]{24,}", None, ("hvs.", 90);
    "DigitalOcean token", "DIGITALOCEAN_TOKEN", r"do[opr]_v1_[A-Za-z0-9]{64}", Some(71), ("dop_v1_", 64);
    "SendGrid key", "SENDGRID_API_KEY", r"SG\.[\w-]{22}\.[\w-]{43}", Some(69), ("SG.a1b2c3d4e5f6g7h8i9j0k1.", 43);
    "Shopify token", "SHOPIFY_TOKEN", r"shp(?:at|ss|ca)_[A-Za-z0-9]{32}", Some(38), ("shpat_", 32);
    "JSON web token", "ACCESS_TOKEN", r"eyJ[\w-]{10,}\.eyJ[\w-]{8,}\.[\w-]{16,}", None,
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", 43);
};

static ANY: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        &SHAPES
            .iter()
            .map(|shape| shape.pattern)
            .collect::<Vec<_>>()
            .join("|"),
    )
});
static EACH: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    SHAPES
        .iter()
        .map(|shape| built_in(&format!("^(?:{})$", shape.pattern)))
        .collect()
});

fn matches(text: &[u8]) -> impl Iterator<Item = (Range<usize>, &'static Shape)> {
    ANY.find_iter(text).filter_map(|found| {
        let (shape, _) = SHAPES
            .iter()
            .zip(&*EACH)
            .find(|(_, whole)| whole.is_match(found.as_bytes()))?;
        Some((found.range(), shape))
    })
}

/// The ends of private keys whose start is missing, as after `tail` or a cut in a long output.
fn key_tails(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    static END: LazyLock<Regex> =
        LazyLock::new(|| built_in(r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"));
    END.find_iter(text).filter_map(|end| {
        let is_key = |line: &&[u8]| {
            line.trim_ascii()
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
        };
        let lines: Vec<&[u8]> = text[..end.start()]
            .rsplit(|byte| *byte == b'\n')
            .take_while(is_key)
            .collect();
        let first = lines.iter().rposition(|line| line.len() >= 40)?;
        let start =
            end.start() - lines[..=first].iter().map(|line| line.len()).sum::<usize>() - first;
        Some(start..end.end())
    })
}

pub(super) fn tokens(text: &[u8], source: Source, candidates: &mut Vec<Candidate>) {
    for (range, shape) in matches(text) {
        // `task-…` holds no `sk-` key, and base64 is bound to hold `AKIA` somewhere. A start with `_` is proof enough.
        let is_distinct = text[range.clone()].iter().take(8).any(|&byte| byte == b'_')
            || shape.pattern == PRIVATE_KEY;
        let is_apart = starts_word(&text[..range.start])
            && !text.get(range.end).is_some_and(u8::is_ascii_alphanumeric);
        // Long names such as `sk-proj-list-of-open-…` have no capital or digit.
        let random = text[range.clone()]
            .iter()
            .filter(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
            .count();
        let is_name = source != Source::Command && !shape.pattern.starts_with("gh") && random == 0;
        if (is_distinct || is_apart) && !is_name {
            candidates.push(Candidate {
                range,
                kind: shape.kind,
                variable: shape.variable.into(),
                convincing: true,
            });
        }
    }
    for range in key_tails(text) {
        if !candidates
            .iter()
            .any(|whole| whole.range.contains(&range.start))
        {
            candidates.push(Candidate {
                range,
                kind: "private key",
                variable: "PRIVATE_KEY".into(),
                convincing: true,
            });
        }
    }
}

fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Tokens of a fixed length in text whose line breaks were taken out, so that nothing marks where one starts or ends.
/// Yields each one's bytes and variable.
pub fn fixed_length_tokens(text: &[u8]) -> Vec<(Range<usize>, &'static str)> {
    let (mut tokens, mut from) = (Vec::new(), 0);
    while let Some((range, shape)) = matches(&text[from..]).next() {
        let start = from + range.start;
        let length = shape.length.filter(|&length| length <= range.len());
        tokens.extend(length.map(|length| (start..start + length, shape.variable)));
        from = start + length.unwrap_or(range.len());
    }
    tokens
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_end_of_a_private_key_is_found_without_its_start() {
        let tail = format!(
            "{0}\r\n{0}\r\nQw==\r\n-----END EC {1} KEY-----",
            "aB3+".repeat(16),
            "PRIVATE"
        );
        let text = format!("[cut]\nok\n{tail}\ndone");
        let found: Vec<_> = crate::secrets::find(&text)
            .into_iter()
            .map(|found| &text[found.range])
            .collect();
        assert_eq!(found, [tail]);
    }
}
