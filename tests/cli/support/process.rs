//! What the kernel says of a process that a test started.

/// The letter that `ps` shows, or `None` if there is no such process.
fn state(pid: u32) -> Option<char> {
    std::fs::read_to_string(format!("/proc/{pid}/stat"))
        .ok()?
        .rsplit_once(") ")?
        .1
        .chars()
        .next()
}

pub(super) fn is_asleep(pid: u32) -> bool {
    state(pid) == Some('S')
}

pub(crate) fn has_ended(pid: u32) -> bool {
    state(pid).is_none_or(|state| state == 'Z')
}
