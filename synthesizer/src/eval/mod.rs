//! The model as a tester.
