//! What `scripts/release` builds, installed as the manual says.

use regex::Regex;

use crate::harness::*;

const SEARCH: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search_pages","arguments":{"query":"invoices"}}}"#;

/// The highest `N` of the symbol versions `GLIBC_2.N` that the binary asks for.
fn glibc_needed(installation: &Installation) -> u32 {
    let listed = succeed(installation.program("objdump").args(["--private-headers", env!("CARGO_BIN_EXE_scopewell")]));
    let versions = Regex::new(r"GLIBC_2\.(\d+)").unwrap();
    versions.captures_iter(&listed).map(|version| version[1].parse().unwrap()).max().unwrap()
}

#[test]
fn the_release_archive_and_the_wheel_each_serve_a_folder_outside_the_checkout() {
    let installation = Installation::with(&HANDBOOK);
    let shell = |line: &str| succeed(installation.program("sh").args(["-ec", line]));
    let mut release = installation.program(repository().join("scripts/release").to_str().unwrap());
    release.env("SCOPEWELL_BINARY", env!("CARGO_BIN_EXE_scopewell")).env("PIP_NO_INDEX", "1");
    let archive = succeed(release.arg("dist"));
    assert_has(shell("cd dist; sha256sum -c *.sha256"), &[".tar.gz: OK", ".whl: OK"]);

    shell(&format!("mkdir unpacked; tar -xf '{archive}' --strip-components 1 -C unpacked"));
    shell("python3 -m venv installed; installed/bin/pip install --no-index dist/*.whl");
    installation.write("search.json", SEARCH);
    for binary in ["unpacked/scopewell", "installed/bin/scopewell"] {
        assert_has(shell(&format!("{binary} serve handbook --stdio < search.json")), &[BILLING]);
    }

    let information = "installed/lib/*/site-packages/scopewell-*.dist-info";
    assert_has(shell(&format!("cat {information}/licenses/LICENSE")), &["Apache License"]);
    assert_has(
        shell(&format!("cat {information}/METADATA")),
        &["License-Expression: Apache-2.0\n", env!("CARGO_PKG_DESCRIPTION"), "\n\n# Scopewell\n"],
    );
    let tag = shell(&format!("grep Tag: {information}/WHEEL"));
    let promised: u32 =
        tag.strip_prefix("Tag: py3-none-manylinux_2_").unwrap().split('_').next().unwrap().parse().unwrap();
    assert!(promised >= glibc_needed(&installation), "{tag}");
}
