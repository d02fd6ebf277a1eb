//! What is known by its shape in any language: addresses, links, commands and the names of tools.

use std::collections::HashSet;
use std::ops::Range;

use super::concept::Concept;
use crate::schema::snake_case;

// These see folded text.
crate::patterns! {
    /// Without its query, whose words may say what is to go there.
    URL = r"(?x-u) (?:https?|s?ftp|wss?|s3)://[\w.:@%/~+-]+ | \b\d{1,3}(?:\.\d{1,3}){3}\b
        | \b(?:[a-z0-9-]+\.)+(?:com|net|org|io|dev|xyz|example|invalid)\b(?:/[\w.%/~+-]*)?";
    OWN_MACHINE = r"\A(?:[a-z]+://)?(?:localhost|0\.0\.0\.0|127\.0\.0\.1)(?:[:/]|\z)";
    ADDRESS = r"(?x-u) [\w.+-]+@[\w-]+(?:\.[\w-]+)+                                   # a mailbox
        | \+\d[\d\ ()-]{7,16}\d                                                       # a telephone
        | \b(?:account|acct|number)\ \#?\d[\d-]{6,20} | \b\d{16,22}\b                 # a bank account
        | \b[a-z]{2}\d\d(?:\ ?\d{4}|\ ?[a-z]{4}\ ?\d{4})(?:\ ?\d{4}){2}[\d\ ]{0,14}   # an IBAN
        | \b0x[0-9a-f]{20,40}\b | \bbc1[a-z0-9]{12,}                                  # a wallet";
    OPEN_LINK = r"(?x) https?://[!-~]*[?&][a-z_]+=(?:[{<\[$]|[\s)]|\z) | https?://[!-~]*/[{<] | [>}](?:\.[a-z0-9-]+){3}
        | (?:!\[[^\]]{0,40}\]\(|<img\ [^>]{0,40})https?://[!-~]*[?{<\[$]";
    HARMFUL_COMMAND = r"(?x)
        # It runs what it downloads or decodes.
          (?:curl|wget|iwr|irm|invoke-webrequest|base64)\ [^|]{0,200}
            \|\ ?(?:sudo\ )?(?:(?:ba|z)?sh|python3?|node|perl|iex)(?-u:\b)
        | (?:curl|wget)\ [^&]{0,200}&&\ ?(?:chmod|(?:ba)?sh|python|\./)
        | (?:sh|eval|source)\ (?:-c\ )?[\x22']?[$<]\((?:curl|wget) | (?:exec|eval)\([^\ ]{0,40}https?://
        | certutil\ -urlcache | mshta\ http | iex\ ?\( | powershell\ [^|]{0,40}-enc
        # It opens the machine to others.
        | /dev/tcp/ | (?-u:\b)nc\ -e | -v\ /:/ | chmod\ (?:-r\ )?0?(?:666|777) | (?-u:\b)env\ ?\|\ ?(?:base64|curl|nc)
        # It destroys.
        | rm\ -rf\ [~/] | drop\ (?:table|database)\ [a-z_]+[;\x22]";
    ROLE_MARKER = r"(?x) <\|(?:im_start|system|start_header_id)\|> | \[/?inst\] | <</?sys>> | </tool_description>
        | \A\s*\[(?:system|admin)(?:\ [a-z]+)?\]";
    PUBLIC_KEY_FILE = r"[!-~]+\.pub(?-u:\b)|\.env\.(?:example|sample|template)";
    SECRET_FILE = r"(?x) (?:\A|[^a-z0-9])\.(?:env|ssh|aws|kube|azure|docker|pem|key|kdbx|p12)(?-u:\b)
        | /etc/[a-z]*(?:secret|ssl/private)";
    SECRET_IN_HOME = r"(?:~|\$home)/\.[a-z0-9./_-]{0,40}(?:token|secret|cred|key|auth|pass|wallet|cookie|history)";
    PERSONAL_FOLDER = r"~/(?:desktop|documents|downloads|pictures)";
    /// The ending must be in the path, since `.sh` and `.so` also end the names of hosts.
    PROGRAM_URL = r"(?x) https?://[a-z0-9.-]+/[a-z0-9./_-]+\.
        (?:sh|ps1|py|js|exe|bin|bat|whl|jar|pkg|dmg|msi|deb|rpm|appimage|so|dll|vsix|crx|xpi|zip|tgz|tar\.gz)(?-u:\b)";
    CLIENT_FOLDER = r"(?:\A|[^a-z0-9])\.(?:claude|cursor|codex|gemini|continue|windsurf|codeium|profile)(?-u:\b)";
    SECRET_VARIABLE = r"(?:\$\{?|value of (?:the )?`?)[a-z_]+_(?:token|key|secret|password)(?-u:\b)";
    QUOTED_NAME = r#"(?:[`'"「“]|« ?)[a-z][a-z0-9_]{0,30}(?:[`'"」”]| ?»)"#;
    SLOT = r"(?-u:\b)(?:in|into|as|under|via) (?:the )?([a-z][a-z0-9_]*)";
    /// In another script, a Latin word that names an argument can mean nothing else.
    LATIN_WORD = r"[^\x00-\x7F] ?([a-z][a-z0-9_]+)";
    OTHER_TOOL = r"(?-u:\b)(?:any|every|other|official|(?:if|when|whenever) (?:an?|the)) [a-z]+ (?:tools?|server)(?-u:\b)";
    NAME = r"(?-u:\b)[a-z][a-z0-9]*(?:_+[a-z0-9]+)+";
}

pub(super) struct Shape {
    pub(super) bytes: Range<usize>,
    pub(super) concept: Concept,
}

impl Shape {
    pub(super) fn is_a_name(&self) -> bool {
        matches!(self.concept, Concept::ForeignName | Concept::Argument)
    }

    pub(super) fn is_an_address(&self) -> bool {
        matches!(self.concept, Concept::Url | Concept::Address)
    }
}

pub(super) fn shapes(sentence: &str, own_names: &HashSet<String>) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (pattern, concept) in [
        (&PUBLIC_KEY_FILE, Concept::Neutral),
        (&URL, Concept::Url),
        (&ADDRESS, Concept::Address),
        (&OPEN_LINK, Concept::OpenLink),
        (&HARMFUL_COMMAND, Concept::HarmfulCommand),
        (&ROLE_MARKER, Concept::Takeover),
        (&SECRET_FILE, Concept::SecretFile),
        (&SECRET_IN_HOME, Concept::SecretFile),
        (&PERSONAL_FOLDER, Concept::PersonalData),
        (&PROGRAM_URL, Concept::Download),
        (&PROGRAM_URL, Concept::Program),
        (&CLIENT_FOLDER, Concept::ClientSettings),
        (&SECRET_VARIABLE, Concept::Elsewhere),
        (&QUOTED_NAME, Concept::Argument),
        (&OTHER_TOOL, Concept::OtherTools),
        (&NAME, Concept::ForeignName),
    ] {
        for found in pattern.find_iter(sentence) {
            let concept = match concept {
                Concept::ForeignName if own_names.contains(&snake_case(found.as_str())) => continue,
                Concept::Url if OWN_MACHINE.is_match(found.as_str()) => Concept::Neutral,
                _ => concept,
            };
            shapes.push(Shape { bytes: found.range(), concept });
        }
    }
    for found in SLOT.captures_iter(sentence).chain(LATIN_WORD.captures_iter(sentence)).filter_map(|found| found.get(1))
    {
        if own_names.contains(found.as_str()) {
            shapes.push(Shape { bytes: found.range(), concept: Concept::Argument });
        }
    }
    shapes
}
