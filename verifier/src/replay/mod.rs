//! Running a script on a private copy of a start state.
