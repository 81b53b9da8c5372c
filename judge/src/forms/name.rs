//! Names, in their case styles.

/// A way to write several words as one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Style {
    Snake,
    Kebab,
    Camel,
    Pascal,
    Upper,
    Title,
    Words,
    /// `User card`
    Sentence,
    /// `usercard`
    Flat,
}

pub(super) fn is_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_".contains(c);
    text.chars().all(is_plain)
        && text.contains(|c: char| c.is_ascii_alphabetic())
        && text.split(' ').count() <= 4
}

/// The words of a name, in lower case: `userCard`, `user-card` and `USER_CARD` have the same.
pub fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(c.to_ascii_lowercase());
        previous = c;
    }
    let words = spaced
        .split([' ', '-', '_'])
        .filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

impl Style {
    pub const ALL: [Self; 9] = [
        Self::Snake,
        Self::Kebab,
        Self::Camel,
        Self::Pascal,
        Self::Upper,
        Self::Title,
        Self::Words,
        Self::Sentence,
        Self::Flat,
    ];

    pub fn of(self, name: &str) -> String {
        let mut words = words_of(name);
        for (at, word) in words.iter_mut().enumerate() {
            let capitals = match self {
                Self::Upper => word.len(),
                Self::Camel => at.min(1),
                Self::Sentence => usize::from(at == 0),
                Self::Pascal | Self::Title => 1,
                Self::Snake | Self::Kebab | Self::Words | Self::Flat => 0,
            };
            if let Some(start) = word.get_mut(..capitals) {
                start.make_ascii_uppercase();
            }
        }
        words.join(match self {
            Self::Snake | Self::Upper => "_",
            Self::Kebab => "-",
            Self::Camel | Self::Pascal | Self::Flat => "",
            Self::Title | Self::Words | Self::Sentence => " ",
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Snake => "snake",
            Self::Kebab => "kebab",
            Self::Camel => "camel",
            Self::Pascal => "pascal",
            Self::Upper => "upper",
            Self::Title => "title",
            Self::Words => "words",
            Self::Sentence => "sentence",
            Self::Flat => "flat",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_any_style_with_word_breaks_gives_every_other() {
        let all = "user_card,user-card,userCard,UserCard,USER_CARD,User Card,user card,User card,usercard";
        for name in all.split(',').take(8) {
            assert_eq!(Style::ALL.map(|style| style.of(name)).join(","), all);
        }
    }
}
