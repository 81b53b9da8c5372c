//! The files of a draft.
