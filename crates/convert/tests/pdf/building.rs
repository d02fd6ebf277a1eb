//! Writes small PDFs.

/// What the font `/A` has, from code 1 on. Each is half an em wide, but for the vowel signs.
const GLYPHS: &str = " ابتةجحخدرزسشصطعفقكلمنهويأإى0123456789.,-%()APIabc\u{FEFB}\u{FEE3}\u{FEAE}\u{FEA3}\u{FE92}\u{FE8E}\u{64E}\u{FDD2}\u{FDD3}";

/// Its pages are 600 by 800 points. `/F` is Helvetica, `/B` its bold, and `/M` Courier.
#[derive(Default)]
pub(crate) struct Pdf {
    /// Each page's content, and further entries of its dictionary.
    pub(crate) pages: Vec<(String, String)>,
    /// They are numbered from 10.
    pub(crate) objects: Vec<Vec<u8>>,
    pub(crate) resources: String,
    pub(crate) catalogue: String,
    pub(crate) trailer: String,
}

impl Pdf {
    pub(crate) fn of(pages: &[&str]) -> Self {
        Self { pages: pages.iter().map(|content| ((*content).to_owned(), String::new())).collect(), ..Self::default() }
    }

    /// Page `n`, from 1, is the object `100 + n`.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let font = |name| format!("<< /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>");
        let (plain, bold, code) = (font("Helvetica"), font("Helvetica-Bold"), font("Courier"));
        let resources = format!("<< /Font << /F {plain} /B {bold} /M {code} /A 3 0 R >> {} >>", self.resources);
        let kids = String::from_iter((101..).take(self.pages.len()).map(|number| format!("{number} 0 R ")));
        let count = self.pages.len();
        let tree =
            format!("<< /Type /Pages /Kids [{kids}] /Count {count} /MediaBox [0 0 600 800] /Resources {resources} >>");
        let catalogue = format!("<< /Type /Catalog /Pages 2 0 R {} >>", self.catalogue);
        let mut objects = vec![(1, catalogue.into_bytes()), (2, tree.into_bytes())];
        objects.extend((3..).zip(arabic_font()).chain((10..).zip(self.objects.clone())));
        for (number, (content, entries)) in (101..).zip(&self.pages) {
            let own = if entries.starts_with("/Contents") {
                String::new()
            } else {
                format!("/Contents {} 0 R", number + 100)
            };
            objects.push((number, format!("<< /Type /Page /Parent 2 0 R {own} {entries} >>").into_bytes()));
            objects.push((number + 100, stream("", content)));
        }
        let (mut file, mut table) = (b"%PDF-1.7\n".to_vec(), "xref\n0 1\n0000000000 65535 f \n".to_owned());
        for (number, object) in objects {
            table += &format!("{number} 1\n{:010} 00000 n \n", file.len());
            file.extend([format!("{number} 0 obj\n").as_bytes(), &object, b"\nendobj\n"].concat());
        }
        let end =
            format!("{table}trailer\n<< /Size 300 /Root 1 0 R {} >>\nstartxref\n{}\n%%EOF\n", self.trailer, file.len());
        [file, end.into_bytes()].concat()
    }
}

fn arabic_font() -> [Vec<u8>; 2] {
    let widths = String::from_iter(GLYPHS.chars().map(|glyph| if glyph == '\u{64E}' { "0 " } else { "500 " }));
    let count = GLYPHS.chars().count();
    let font = format!(
        "<< /Type /Font /Subtype /Type1 /BaseFont /Naskh /FirstChar 1 /LastChar {count} /Widths [{widths}] /ToUnicode 4 0 R >>"
    );
    let entries = String::from_iter(
        (1..).zip(GLYPHS.chars()).map(|(code, glyph)| format!("<{code:02X}> <{:04X}>\n", glyph as u32)),
    );
    let map = format!(
        "begincmap 1 begincodespacerange <00> <FF> endcodespacerange {count} beginbfchar {entries} endbfchar endcmap"
    );
    [font.into_bytes(), stream("", map)]
}

pub(crate) fn stream(entries: &str, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [format!("<< {entries} /Length {} >>\nstream\n", content.len()).as_bytes(), content, b"\nendstream"].concat()
}

/// In Helvetica of 12 points. `y` is from the bottom.
pub(crate) fn text(x: i32, y: i32, words: &str) -> String {
    set_in("/F 12", x, y, words)
}

pub(crate) fn set_in(font: &str, x: i32, y: i32, words: &str) -> String {
    format!("BT {font} Tf {x} {y} Td ({words}) Tj ET\n")
}

/// These glyphs of `/A` in 12 points, from left to right.
pub(crate) fn glyphs(x: i32, y: i32, drawn: &str) -> String {
    let code_of = |glyph| GLYPHS.chars().position(|known| known == glyph).unwrap() + 1;
    let codes = String::from_iter(drawn.chars().map(|glyph| format!("{:02X}", code_of(glyph))));
    format!("BT /A 12 Tf {x} {y} Td <{codes}> Tj ET\n")
}
