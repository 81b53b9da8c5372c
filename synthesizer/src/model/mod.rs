//! The model as a writer.
