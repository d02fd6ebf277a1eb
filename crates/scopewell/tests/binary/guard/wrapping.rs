//! Guarding every server in a client's configuration.
