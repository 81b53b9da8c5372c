//! Learning the effects of imported steps by running them in the sandbox.
