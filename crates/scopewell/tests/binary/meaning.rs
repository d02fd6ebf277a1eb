//! Search by meaning: the model, its download, the vectors that are stored, and what they find.

mod download;
mod models;
mod ranking;
mod vectors;

use crate::harness::*;

/// Gives each later command of the installation this `[search]` table.
fn configure(installation: &Installation, table: &str) {
    installation.write("data/config.toml", format!("[search]\n{table}"));
}

fn use_model(installation: &Installation, name: &str) {
    configure(installation, &format!("model = '{}'", model_folder(name).display()));
}
