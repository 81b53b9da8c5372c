//! Finding secrets in text.
