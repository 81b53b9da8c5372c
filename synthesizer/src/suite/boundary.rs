pub(super) fn add(
    _: &mut crate::task::Task,
    _: &crate::lab::Lab,
    _: &[crate::prose::ProposedCase],
) -> crate::Result<()> {
    Ok(())
}
