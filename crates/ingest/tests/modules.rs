//! The crate's own structure.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// For each module at the top of the crate, the others that it or its own modules name.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let path = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for file in WalkDir::new(&source).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let top = file.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let (module, text) = (top.trim_end_matches(".rs"), std::fs::read_to_string(file.path()).unwrap());
        let named = path
            .captures_iter(&text)
            .map(|found| found[1].to_owned())
            .filter(|name| name != module && name != "patterns");
        if module != "lib" {
            imports.entry(module.to_owned()).or_default().extend(named);
        }
    }
    imports
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut left = imports();
    let modules: BTreeSet<_> = left.keys().cloned().collect();
    for (module, imported) in &left {
        assert!(
            imported.is_subset(&modules),
            "{module} must import from a module, not from the crate's top: {imported:?}"
        );
    }
    while let Some(lowest) = left.iter().find(|(_, imported)| imported.iter().all(|name| !left.contains_key(name))) {
        let lowest = lowest.0.clone();
        left.remove(&lowest);
    }
    assert!(left.is_empty(), "{left:#?}");
}
