//! Writing any text as one word of a shell command.

/// `text` as one word of sh, quoted only if it has to be. Nothing in it is expanded, not even a leading `~`.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./:,+%@=".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", in_single_quotes(text))
    }
}

/// `text` as it is written between single quotes.
pub fn in_single_quotes(text: &str) -> String {
    text.replace('\'', r"'\''")
}

/// Each word quoted, with spaces between them.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words
        .into_iter()
        .map(|word| quote(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Any bytes but zero as one word of bash, in ASCII and on one line.
pub fn quote_bytes(bytes: impl AsRef<[u8]>) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" ./_-,:=".contains(&byte);
    let spell = |&byte: &u8| {
        if is_plain(byte) {
            char::from(byte).into()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!(
        "$'{}'",
        bytes.as_ref().iter().map(spell).collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_bash_reads(words: &str) -> Vec<u8> {
        std::process::Command::new("bash")
            .args(["-c", &format!("printf '%s|' {words}")])
            .output()
            .unwrap()
            .stdout
    }

    #[test]
    fn bash_reads_each_word_back() {
        let words = [
            "",
            "plain.txt",
            "it's",
            "~/a",
            "$(echo x) `echo y` \\ \"",
            "a\nb",
            "*",
            "{a,b}",
            "#",
            "名 单",
        ];
        assert_eq!(
            as_bash_reads(&join(words)),
            (words.join("|") + "|").into_bytes()
        );
        let bytes: Vec<u8> = (1..=255).collect();
        assert_eq!(
            as_bash_reads(&quote_bytes(&bytes)),
            [&bytes[..], b"|"].concat()
        );
        assert_eq!(quote("--out=a/b.txt"), "--out=a/b.txt");
    }
}
