//! Where a spelling stands as a token, and not inside another word or number.

/// The offsets in `text` at which `token` stands whole.
///
/// `1.4` stands in `v1.4` and `1.4.dev0`, but not in `11.4` or `1.4.2`. `Cart` stands in `ShowCart`
/// and `cart` in `show_cart`, but not in `carts`.
pub fn find<'a>(text: &'a str, token: &'a str) -> impl Iterator<Item = usize> + 'a {
    let places = text.match_indices(token).map(|(at, _)| at);
    places.filter(move |&at| !token.is_empty() && is_whole(text, at, at + token.len()))
}

pub fn holds(text: &str, token: &str) -> bool {
    find(text, token).next().is_some()
}

pub(crate) fn is_whole(text: &str, start: usize, end: usize) -> bool {
    let token = &text[start..end];
    // A few digits beside a letter are more likely part of a checksum than a number.
    let is_small = token.len() < 6 && token.bytes().all(|b| b.is_ascii_digit());
    let breaks = |at: usize| {
        let (before, after) = (&text.as_bytes()[..at], &text.as_bytes()[at..]);
        match (before, after) {
            ([.., b'0'..=b'9'], [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
                at == start && after[0] == b'.'
            }
            ([.., b'0'..=b'9', b'.'], [b'0'..=b'9', ..]) => at == end,
            ([.., left], [right, ..])
                if left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric() =>
            {
                let own = if at == start { right } else { left };
                let is_hump = right.is_ascii_uppercase() && !left.is_ascii_uppercase();
                !is_small && (own.is_ascii_digit() || is_hump)
            }
            _ => true,
        }
    };
    // `11月` is not in `十一月`, and nor is `一月`.
    let follows_ten = token.starts_with(['一', '二']) && text[..start].ends_with('十');
    breaks(start) && breaks(end) && !follows_ten
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_no_part_of_a_word_or_a_number() {
        for (token, whole, part) in [
            (
                "1.4",
                "v1.4 1.4.dev0 1.4. x-1.4rc1",
                "11.4 1.4.2 0.1.4 1.45",
            ),
            ("Cart", "ShowCart CartList (Cart)", "Carts Cart2"),
            ("cart", "show_cart cartList cart.py", "carts acart"),
            ("17", "17 x=17, a_17", "a17f 170 1.17 17.5"),
            ("202611", "r202611.txt", "20261101"),
            ("一月", "一月份", "十一月"),
        ] {
            assert_eq!(find(whole, token).count(), whole.split(' ').count());
            assert!(!holds(part, token), "{token}");
        }
    }
}
