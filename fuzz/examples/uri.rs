#![no_main]

use scopewell_catalogue::Template;
use scopewell_scope::PageUri;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(uri) = text.parse::<PageUri>() {
        assert_eq!(uri.to_string(), text, "one string names one page");
        assert!(!uri.path.as_str().split('/').any(|segment| matches!(segment, "" | "." | "..")));
        assert!(!uri.path.as_str().contains(|next: char| next == '\\' || next.is_control()));
    }
    if let Some((template, uri)) = text.split_once('\n')
        && let Ok(template) = template.parse::<Template>()
    {
        let _ = template.values_in(uri);
    }
});
