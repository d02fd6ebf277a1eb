//! A library may panic on a damaged file. That withholds the file, and does not stop the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// What pages share is only ever added to, so work that is cut short leaves nothing wrong for the rest.
pub(super) fn contained<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it is damaged, and reading it failed".to_owned()))
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::contained;

    #[test]
    fn a_panic_fails_its_own_file_alone() {
        let read = |number: u8| contained(|| if number == 1 { panic!("in a parser") } else { Ok(number) });
        let outcomes: Vec<_> = (0..3).into_par_iter().map(read).collect();
        assert_eq!(outcomes, [Ok(0), Err("it is damaged, and reading it failed".to_owned()), Ok(2)]);
    }
}
