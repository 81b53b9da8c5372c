//! Replacing secrets with dummies before anything reaches the disk.
