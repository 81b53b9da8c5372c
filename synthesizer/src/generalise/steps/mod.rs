//! Changes to the steps that need no values: they settle which steps there are, and make each sturdy.

mod callees;
mod helpers;
mod loops;
mod recordings;
mod runbook;
mod sturdy;

use std::collections::BTreeMap;

use super::Author;
use crate::Result;
use crate::program::Step;
use crate::report::Ruling;

impl Author<'_> {
    /// `recorded` is every step of the recording, and `rulings` what became of each.
    pub(crate) fn shaped(
        mut self,
        recorded: Vec<Step>,
        rulings: BTreeMap<usize, Ruling>,
    ) -> Result<Self> {
        (self.recorded, self.rulings) = (recorded, rulings);
        if self.example.is_some() {
            self.pass_hand_overs_up()?;
            self.join_edits()?;
            self.tidy();
            self.bundle_helpers()?;
            self.hand_over_marked()?;
            self.keep_diagnosis();
            self.roll_loops();
        }
        Ok(self)
    }
}
