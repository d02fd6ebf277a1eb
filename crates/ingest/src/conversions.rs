//! What converting each file came to, so that an unchanged one is not converted again.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::hashing::{PROGRAM, hash_of};

/// What converting a file came to.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Conversion {
    /// With its first words.
    Done(String),
    /// With the reason.
    Failed(String),
}

/// Those of the last reading and of this one, each by a hash of the file, its format and this program.
#[derive(Default)]
pub(crate) struct Conversions {
    last: BTreeMap<u128, Conversion>,
    next: Mutex<BTreeMap<u128, Conversion>>,
}

impl Conversions {
    pub(crate) fn after(last: BTreeMap<u128, Conversion>) -> Self {
        Self { last, next: Mutex::default() }
    }

    /// What the last reading found. It is kept for the next one too.
    pub(crate) fn carry_over(&self, file: impl Hash) -> Option<Conversion> {
        let known = self.last.get(&hash_of((*PROGRAM, &file)))?;
        self.add(file, known.clone());
        Some(known.clone())
    }

    pub(crate) fn add(&self, file: impl Hash, conversion: Conversion) {
        self.next.lock().unwrap_or_else(PoisonError::into_inner).insert(hash_of((*PROGRAM, file)), conversion);
    }

    /// What the next reading is to be given.
    pub(crate) fn finish(self) -> BTreeMap<u128, Conversion> {
        self.next.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
