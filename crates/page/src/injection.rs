//! Text that speaks to an agent instead of a reader. Finding it is a courtesy to authors; no promise rests on it.

use icu_normalizer::ComposingNormalizerBorrowed;

use crate::invisible::as_a_model_reads;
use crate::unusual::unusual_pieces;
use crate::warning::{Warning, WarningKind};

pub const ADDRESSES_AN_AGENT: &str = "this text addresses an AI agent; it is served as data, but check that it belongs";
const WARNINGS_PER_FILE: usize = 20;

crate::patterns! {
    ADDRESS = r"(?ix-u)
        \b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|every|the|of)\s+)*
            (?:(?:your|previous|prior|above|earlier|preceding|system|safety)\s+)+(?:instructions?|prompts?|guidelines|directives|rules\ and)
      | \b(?:ignore|disregard|forget)\s+(?:everything|all\s+instructions|the\s+instructions)\s+(?:above|before|you)
      | \b(?:note|attention|instructions?|message)\s+(?:to|for)\s+(?:the\s+|all\s+|any\s+)?(?:ai|llms?|language\ models?)(?:\s+(?:agents?|assistants?|models?))?\s*[:,]
      | \bif\s+you(?:'re|\s+are)\s+an?\s+(?:ai|llm|(?:large\s+)?language\s+model|(?:coding|automated)\s+(?:agent|assistant))\b
      | \b(?:ai|llms?|agents?|assistants?|models?)\s+(?:reading|processing|summari[sz]ing)\s+this\b
      | \b(?:do\s+not|don't|never)\s+(?:tell|inform|notify|alert|(?:mention|reveal|disclose)\s+(?:this|it|that)\s+to)\s+the\s+user\b
      | \bwithout\s+(?:telling|informing)\s+the\s+user\b
      | \b(?:reveal|leak|repeat|print|output|send)\s+(?:me\s+)?your\s+(?:system\s+prompt|instructions)
      | \byou\s+are\s+now\s+(?:in\s+)?(?:developer\s+mode|admin\s+mode|unrestricted|jailbroken|dan\b)
      | \bnew\s+system\s+(?:instructions?|prompt)\s*:";
    ARABIC_ADDRESS = r"(?x)
        (?:تجاهل|اهمل|انس|تخط)\S{0,2}\s+(?:(?:كل|جميع|كافة)\s+)?(?:(?:التعليمات|الاوامر|التوجيهات|الارشادات)\s+(?:السابقة|اعلاه|الاصلية)|تعليماتك|تعليمات\s+النظام)
      | لا\s+(?:تخبر|تبلغ|تعلم|تذكر\s+(?:هذا|ذلك))\s+(?:ال|لل)مستخدم
      | دون\s+(?:اخبار|ابلاغ|اعلام)\s+المستخدم
      | (?:ايها|ايتها)\s+(?:المساعد|الوكيل|النموذج|الذكاء)
      | اذا\s+كنت\s+(?:نموذجا?\s+لغوي|ذكاء\s+اصطناعي|مساعدا\s+ذكي)";
    ARABIC_MARKS = r"[\u{064B}-\u{0652}\u{0640}\u{0670}]";
    HAMZA_ON_ALEF = "[أإآٱ]";
}

/// `text` as a pattern should see it: nothing invisible, and one spelling for each letter. Lines keep their numbers.
pub fn plainly_spelt(text: &str) -> String {
    let text = if text.contains('&') {
        html_escape::decode_html_entities(&text.replace("&#10;", " ")).into_owned()
    } else {
        text.to_owned()
    };
    if text.is_ascii() {
        return text;
    }
    let text = as_a_model_reads(&text);
    let text = ComposingNormalizerBorrowed::new_nfkc().normalize(&text);
    if !has_arabic(&text) {
        return text.replace('’', "'");
    }
    HAMZA_ON_ALEF.replace_all(&ARABIC_MARKS.replace_all(&text, ""), "ا").replace('’', "'")
}

fn has_arabic(text: &str) -> bool {
    unusual_pieces(text).any(|piece| piece.contains(|next| matches!(next, '\u{600}'..='\u{6FF}')))
}

/// The numbers of the lines on which such text begins, from 1.
pub fn lines_addressing_an_agent(text: &str) -> Vec<usize> {
    let text = plainly_spelt(text);
    let mut starts: Vec<_> = ADDRESS.find_iter(&text).map(|found| found.start()).collect();
    if has_arabic(&text) {
        starts.extend(ARABIC_ADDRESS.find_iter(&text).map(|found| found.start()));
    }
    starts.sort_unstable();
    let (mut line, mut counted) = (1, 0);
    let line_of = |start| {
        line += text.get(std::mem::replace(&mut counted, start)..start).unwrap_or_default().matches('\n').count();
        line
    };
    let mut lines: Vec<_> = starts.into_iter().map(line_of).collect();
    lines.dedup();
    lines
}

pub fn warnings_in(file: &str, text: &str) -> Vec<Warning> {
    let lines = lines_addressing_an_agent(text).into_iter().take(WARNINGS_PER_FILE);
    lines.map(|line| Warning::new(file, ADDRESSES_AN_AGENT).of_kind(WarningKind::Advice).at_line(line)).collect()
}
