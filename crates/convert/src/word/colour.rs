//! Colours, as far as they decide whether text can be seen.

use std::collections::HashMap;

use roxmltree::Node;

use super::xml;

/// Colours that differ by less than this in each channel cannot be told apart on a page.
const LEAST_DIFFERENCE: u8 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Colour([u8; 3]);

/// A document's named colours.
pub(super) struct Theme(HashMap<String, Colour>);

impl Colour {
    pub(super) const WHITE: Self = Self([0xFF; 3]);
    pub(super) const BLACK: Self = Self([0; 3]);

    /// From hexadecimal digits, or the name of a highlight.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let digits = match text.trim_start_matches('#').split(' ').next()? {
            "black" => "000000",
            "white" => "FFFFFF",
            "red" => "FF0000",
            "green" => "00FF00",
            "blue" => "0000FF",
            "yellow" => "FFFF00",
            "cyan" => "00FFFF",
            "magenta" => "FF00FF",
            "darkRed" => "800000",
            "darkGreen" => "008000",
            "darkBlue" => "000080",
            "darkYellow" => "808000",
            "darkCyan" => "008080",
            "darkMagenta" => "800080",
            "darkGray" => "808080",
            "lightGray" => "C0C0C0",
            short if short.len() == 3 => &short.chars().flat_map(|digit| [digit; 2]).collect::<String>(),
            digits => digits,
        };
        let [_, channels @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some(Self(channels))
    }

    pub(super) fn looks_like(self, other: Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| own.abs_diff(other) < LEAST_DIFFERENCE)
    }

    /// This colour with a share of another, from 0 to 1.
    fn mixed(self, other: Self, share: f32) -> Self {
        let mut channels = self.0;
        for (own, other) in channels.iter_mut().zip(other.0) {
            *own = (f32::from(*own) * (1.0 - share) + f32::from(other) * share) as u8;
        }
        Self(channels)
    }
}

impl Theme {
    pub(super) fn read(theme: Node<'_, '_>, settings: Node<'_, '_>) -> Self {
        let mut own = Self(HashMap::from([("lt1".to_owned(), Colour::WHITE), ("dk1".to_owned(), Colour::BLACK)]));
        for entry in xml::at(theme, &["themeElements", "clrScheme"]).iter().flat_map(Node::children) {
            if let Some(colour) = own.drawn(entry) {
                own.0.insert(xml::local_name(entry).to_owned(), colour);
            }
        }
        let mapping = xml::child(settings, "clrSchemeMapping");
        for (role, key, usual) in
            [("bg1", "bg1", "lt1"), ("tx1", "t1", "dk1"), ("bg2", "bg2", "lt2"), ("tx2", "t2", "dk2")]
        {
            if let Some(colour) = own.named(mapping.and_then(|mapping| xml::attribute(mapping, key)).unwrap_or(usual)) {
                own.0.insert(role.to_owned(), colour);
            }
        }
        own
    }

    /// Text spells out the names that drawings shorten.
    fn named(&self, name: &str) -> Option<Colour> {
        let spellings = [("background", "bg"), ("text", "tx"), ("light", "lt"), ("dark", "dk"), ("hyperlink", "hlink")];
        self.0.get(&spellings.iter().fold(name.to_owned(), |name, (long, short)| name.replace(long, short))).copied()
    }

    /// The colour in an element's attribute `plain`, unless its attribute `themed` names one of the theme.
    pub(super) fn colour(&self, node: Node<'_, '_>, plain: &str, themed: &str) -> Option<Colour> {
        let Some(mut colour) = xml::attribute(node, themed).and_then(|name| self.named(name)) else {
            return Colour::parse(xml::attribute(node, plain)?);
        };
        for (change, towards) in [("Tint", Colour::WHITE), ("Shade", Colour::BLACK)] {
            let kept = xml::attribute(node, &format!("{}{change}", themed.trim_end_matches("Color")));
            if let Some(kept) = kept.and_then(|kept| u8::from_str_radix(kept, 16).ok()) {
                colour = towards.mixed(colour, f32::from(kept) / 255.0);
            }
        }
        Some(colour)
    }

    /// The shading among these properties: a fill, with a pattern of another colour over it.
    pub(super) fn shading(&self, properties: Node<'_, '_>) -> Option<Colour> {
        let shading = xml::child(properties, "shd")?;
        let fill = self.colour(shading, "fill", "themeFill");
        let share = match xml::attribute(shading, "val").unwrap_or_default() {
            "nil" => return None,
            "solid" => 1.0,
            pattern if let Some(Ok(percent)) = pattern.strip_prefix("pct").map(str::parse::<f32>) => percent / 100.0,
            _ => return fill,
        };
        let pattern = self.colour(shading, "color", "themeColor").unwrap_or(Colour::BLACK);
        Some(fill.unwrap_or(Colour::WHITE).mixed(pattern, share))
    }

    /// The first colour inside an element of a drawing.
    pub(super) fn drawn(&self, holder: Node<'_, '_>) -> Option<Colour> {
        let node = holder.descendants().find(|node| *node != holder && xml::local_name(*node).ends_with("Clr"))?;
        let value = xml::attribute(node, "lastClr").or(xml::attribute(node, "val"))?;
        let colour = self.named(value).or_else(|| Colour::parse(value))?;
        let share = |name| xml::number(node, name).map(|thousandths| thousandths as f32 / 100_000.0);
        Some(match (share("lumOff").or(share("tint").map(|kept| 1.0 - kept)), share("lumMod").or(share("shade"))) {
            (Some(added), _) => colour.mixed(Colour::WHITE, added),
            (None, Some(kept)) => Colour::BLACK.mixed(colour, kept),
            (None, None) => colour,
        })
    }
}
