//! A child process that the kernel confines.
