//! File trees, their content store, diffs and restores. Internal to skillrec: no stable interface.
