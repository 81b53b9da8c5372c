//! A success rate, with how little a few trials say about it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub successes: usize,
    pub of: usize,
    /// The 95% Wilson interval of the true rate. Unlike the normal approximation, it holds at 0%
    /// and 100%.
    pub interval: [f64; 2],
}

impl Rate {
    pub(super) fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        const Z: f64 = 1.96;
        let (successes, of) = outcomes.into_iter().fold((0, 0), |(good, all), is_good| {
            (good + usize::from(is_good), all + 1)
        });
        if of == 0 {
            return Self {
                successes,
                of,
                interval: [0.0, 1.0],
            };
        }
        let (good, all) = (successes as f64, of as f64);
        let spread = Z * (good * (all - good) / all + Z * Z / 4.0).sqrt();
        let bound = |spread: f64| {
            (((good + Z * Z / 2.0 + spread) / (all + Z * Z)).max(0.0) * 1000.0).round() / 1000.0
        };
        Self {
            successes,
            of,
            interval: [bound(-spread), bound(spread)],
        }
    }

    pub fn is_perfect(&self) -> bool {
        self.successes == self.of
    }
}

#[cfg(test)]
mod tests {
    use super::Rate;

    #[test]
    fn intervals_are_wilsons() {
        for (successes, of, interval) in [
            (10, 10, [0.722, 1.0]),
            (0, 10, [0.0, 0.278]),
            (5, 10, [0.237, 0.763]),
            (81, 263, [0.255, 0.366]),
            (0, 0, [0.0, 1.0]),
        ] {
            assert_eq!(
                Rate::of((0..of).map(|trial| trial < successes)),
                Rate {
                    successes,
                    of,
                    interval
                }
            );
        }
    }
}
