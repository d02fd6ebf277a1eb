//! HTML files in other encodings than UTF-8.

use super::*;

fn site_of(html: &[u8]) -> Site {
    read_with(&[("a.html", html)], &Options::default()).unwrap()
}

#[test]
fn an_html_file_is_read_in_the_charset_that_it_declares() {
    let utf16 = "\u{FEFF}<p>Größe".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let files: [&[u8]; 7] = [
        b"<meta charset=ISO-8859-1><p>Gr\xF6\xDFe",
        b"<META HTTP-EQUIV='Content-Type' CONTENT='text/html; charset=windows-1252'><p>Gr\xF6\xDFe",
        b"<meta content=\"text/html;charset=latin1\" http-equiv=content-type><p>Gr\xF6\xDFe",
        b"<?xml version='1.0' encoding='iso-8859-15'?><html><p>Gr\xF6\xDFe",
        "\u{FEFF}<meta charset=iso-8859-1><p>Größe".as_bytes(),
        "<!-- <meta charset=koi8-r> --><meta charset=utf-16><p>Größe".as_bytes(),
        &utf16,
    ];
    for html in files {
        assert_eq!(page(&site_of(html), "a").text, "Größe\n", "{}", String::from_utf8_lossy(html));
    }
}

#[test]
fn an_html_file_that_is_not_in_its_charset_is_withheld() {
    assert_has(&warnings(&site_of(b"<p>Gr\xF6\xDFe")), &["withheld: it is not UTF-8"]);
    assert_has(&warnings(&site_of(b"<meta charset=shift_jis><p>\x81 ")), &["withheld: it is not Shift_JIS"]);
}
