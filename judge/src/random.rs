//! Made-up text, drawn from a seed.

const CONSONANTS: &[u8] = b"bdgklmnprtv";
const VOWELS: &[u8] = b"aiou";
const HAN: [char; 8] = ['松', '柏', '梅', '兰', '竹', '菊', '枫', '桐'];

/// SplitMix64. It is spelled out so that a seed gives the same values with every build.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    /// Another source, whose draws do not change this one's.
    pub(crate) fn fork(&mut self) -> Self {
        Self(self.below(usize::MAX) as u64)
    }

    /// One of `choices` that is not `old`.
    pub(crate) fn other(&mut self, choices: &[u8], old: char) -> char {
        let choices = choices.iter().map(|&choice| char::from(choice));
        let others: Vec<char> = choices
            .filter(|it| !it.eq_ignore_ascii_case(&old))
            .collect();
        others[self.below(others.len())]
    }

    /// `text` with other letters and digits. Its length, its capitals and its signs stay.
    pub(crate) fn scramble(&mut self, text: &str) -> String {
        let mut other = |(at, old): (usize, char)| match old {
            '0'..='9' => self.other(b"123456789", old),
            'a'..='z' | 'A'..='Z' => {
                let new = self.other([CONSONANTS, VOWELS][at % 2], old);
                if old.is_uppercase() {
                    new.to_ascii_uppercase()
                } else {
                    new
                }
            }
            _ if pruner::shell::is_wide(old) => HAN[self.below(HAN.len())],
            _ => old,
        };
        text.chars().enumerate().map(&mut other).collect()
    }
}
