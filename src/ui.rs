//! Terminal output that every verb shares.
