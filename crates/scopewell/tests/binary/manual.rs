//! The manual is true: its guides work as they are written, its links lead somewhere, and what it says to install runs.

mod guides;
mod links;
mod release;
mod transcript;
