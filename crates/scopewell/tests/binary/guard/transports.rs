//! Servers as they really speak.
