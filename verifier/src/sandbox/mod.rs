//! Confinement: what keeps a replay from touching the real machine.
