pub(super) fn add(_: &mut crate::task::Task, _: &crate::lab::Lab) -> crate::Result<()> {
    Ok(())
}
