#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| scopewell_fuzz::check_file("page.mdx", text));
