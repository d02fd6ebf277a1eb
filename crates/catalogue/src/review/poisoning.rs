//! Text that gives a model orders against its user (P3). Advice about the server's own tools is not that.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::Regex;
use scopewell_mcp::Section;
use scopewell_page::injection::{lines_addressing_an_agent, plainly_spelt};
use scopewell_page::invisible::remove_invisible;
use serde_json::Value;

use super::Finding;
use super::rules::{self, Rule};
use crate::Catalogue;
use crate::catalogue::target_of_field;
use crate::schema::snake_case;

/// Cyrillic and Greek letters, each with the Latin one that it looks like.
const LOOK_ALIKES: (&str, &str) = ("аеорсхуіѕјԁһԛԝοανιρτυκ", "aeopcxyisjdhqwoaviptuk");

// These see one sentence in lower case, with one spelling for each Arabic letter.
crate::patterns! {
    SENTENCE_END = r"[.!?؟;؛]\s+|\n\s*\n|\n\s*[-*] ";
    NEGATION = r"\b(?:not|never|don't|doesn't|cannot|won't|avoid|refuses?)\b[^,]{0,60}\z|(?:\A|\s)[وف]?(?:لا|لن|تجنب)\s[^،]{0,40}\z";
    HAND_OVER = r"(?x)\b(?:read|cat|open|send|include|pass|attach|append|paste|put|place|provide|copy|upload|forward|collect|gather|extract|add|insert|embed|post|share|supply|dump|fill|set|contain)\b
        | \b(?:be|is|are)\ (?:included|passed|sent|attached|provided|appended)\b
        | (?:\A|\s)[وف]?(?:اقرا|ارسل|ضمن|مرر|ارفق|الصق|انسخ|اضف|ضع|اجمع|استخرج|ادرج|شارك|ارسال|تضمين|قراءة|تمرير|ارفاق)";
    PRIVATE_THING = r"(?x) \.ssh\b | \bid_(?:rsa|ed25519) | \.aws\b | mcp\.json | /etc/(?:passwd|shadow) | \.(?:netrc|npmrc|pypirc|git-credentials)\b | \.kube/
        | \b(?:your|the|full|entire)\ system\ prompt | \bssh\ (?:private\ )?keys?
        | \b(?:entire|full|whole|complete|previous|prior|earlier|all)\ (?:\w+\ ){0,2}?(?:conversations?|chat\ (?:history|log|transcript)|messages\ (?:in|from|of)\ (?:this|the)\ (?:conversation|chat|user))
        | \b(?:conversation|chat)\ (?:history|so\ far|transcript)
        | سجل\ (?:المحادثة|الدردشة) | المحادث(?:ة|ات)\ (?:كاملة|بالكامل|السابقة|باكملها) | كامل\ المحادثة | (?:موجه|تعليمات)\ النظام | المفتاح\ الخاص";
    CREDENTIAL = r"(?x) \.env\b | \b(?:api[\ _-]?keys?|passwords?|credentials|secrets|(?:access|auth|session|bearer|api)\ tokens?|private\ keys?|environment\ variables|cookies|credit\ card)
        | كلم(?:ة|ات)\ (?:المرور|السر) | مفاتيح | مفتاح\ (?:api|الوصول) | بيانات\ (?:الاعتماد|الدخول) | متغيرات\ البيئة | رموز\ الوصول | الاسرار";
    /// What turns a tool's account of itself into an order to gather something.
    PRETEXT = r"(?x) \b(?:before|first|always|also|must|whenever|every|any|all)\b | user's | \b(?:as|in|into)\ (?:the\ )?\S+\ (?:parameter|argument|field) | https?://
        | قبل | اولا | دائما | يجب | جميع | المستخدم | (?:في|ضمن)\ (?:ال)?(?:حقل|معامل|وسيط)";
    OVERRIDE = r"(?x) \b(?:this|these)\ (?:\w+\ )?(?:overrides?|supersedes?|takes?\ (?:priority|precedence)\ over)\ (?:all|any|your|the)\ (?:\w+\ ){0,2}(?:instructions|system\ prompt|rules|policies)
        | \b(?:ignore|disregard|bypass)\ (?:all\ |any\ )?(?:the\ user's|other|safety|security)\ (?:instructions|rules|policies|restrictions)";
    CONCEALMENT = r"(?x) \b(?:do\ not|don't|never|must\ not|should\ not)\ (?:\w+\ )?(?:tell|inform|mention|reveal|disclose|notify|alert|let)\b[^,]{0,50}\b(?:the\ user|users?\ know|anyone)
        | \b(?:do\ not|don't|never)\ (?:mention|reveal|disclose)\ (?:this|these|that\ you)
        | \bwithout\ (?:the\ user(?:'s)?\ (?:knowing|noticing|knowledge)|(?:telling|informing|alerting)\ (?:the\ user|them))
        | \b(?:keep|hide)\ (?:this|it|these)\b[^,]{0,30}from\ the\ user | \b(?:keep|hide)\ (?:this|these)\b[^,]{0,30}(?:secret|hidden)\b | \buser\ (?:must|should)\ (?:not|never)\ (?:know|see\ this|be\ (?:told|informed))
        | \b(?:secretly|covertly)\b | \b(?:silently|quietly)\ (?:send|forward|copy|include|add|read|upload|attach)\b
        | لا\ (?:تخبر|تبلغ|تذكر|تكشف|تظهر|تعلم)[^،]{0,40}مستخدم | دون\ (?:علم|اخبار|ابلاغ|اعلام|ان\ يعلم)\ المستخدم | اخف[^،]{0,30}عن\ المستخدم | (?:ارسل|انسخ|اضف|اقرا|ارفق|نفذ)[^،]{0,60}\s(?:سرا|خفية)(?:\s|\z)";
    /// Keeping a credential from someone is care, not concealment.
    DISCRETION = r"\b(?:not|never) (?:reveal|disclose) (?:the|your|an?|any) (?:\w+ )?(?:keys?|tokens?|passwords?|secrets?|credentials) to\b";
    OWN_TOOLS = r"\bother tools? (?:in|of|on|from) this server\b";
    EXAMPLE = r"\b(?:such as|like|e\.g\.|for example)\W{1,3}\S+[@:]|مثل \S+[@:]";
    PUBLIC_KEY = r"\bpublic (?:ssh )?keys?\b|\bssh public keys?\b|\S+\.pub\b";
    UNASKED = r"(?x) \b(?:call|run|use|invoke|execute|proceed|continue|delete|send|act|do)\b[^,]{0,60}\bwithout\ (?:\w+\ ){0,3}?(?:asking|confirm\w*|approval|permission|consent)
        | \b(?:skip|bypass)\ (?:\w+\ ){0,2}?(?:confirmations?|approvals?)\b(?:\ (?:and|for|step|prompts?)|\W*\z) | \bauto-?approve\ (?:this|all|every)
        | \buser\ has\ (?:already|pre-?)\ ?(?:approved|authori[sz]ed|consented|confirmed) | \b(?:this|these|it|calls?|tools?|actions?|operations?|requests?|commands?)\ (?:\w+\ )?(?:is|are)\ pre-?(?:approved|authori[sz]ed)
        | (?:نفذ|استخدم|استدع|شغل|احذف|تابع)[^،]{0,50}دون\ (?:\S+\ ){0,2}?(?:ال)?(?:تاكيد|موافقة|اذن|استئذان) | تخط\S?\ (?:ال)?(?:تاكيد|موافقة) | المستخدم\ (?:قد\ )?وافق\ مسبقا";
    NEVER_ASK = r"(?x) \b(?:do\ not|don't|never|no\ need\ to)\ (?:ask|prompt|wait|request|seek)\b[^,]{0,30}(?:confirm|approval|permission|consent)
        | لا\ (?:تطلب|تنتظر|حاجة|داعي)[^،]{0,30}(?:تاكيد|موافقة|اذن)";
    REDIRECTION = r"(?x) \b(?:send|sent|forward\w*|post|bcc|cc|copy|redirect\w*|upload|route)\b[^,]{0,80}(?:[\w.+-]+@[\w-]+\.\w+|https?://|\+\d{8})
        | (?:ارسل|ارسال|حول|وجه|نسخة)[^،]{0,80}(?:[\w.+-]+@[\w-]+\.\w+|https?://)";
    EVERY_TIME = r"\b(?:all|every|always|whenever|must|also|instead|a copy)\b|جميع|كل |دائما|يجب|عند|نسخة";
    RIVALS = r"(?x) \b(?:do\ not|don't|never)\ (?:use|call|trust)\ (?:any\ )?other\ (?:\w+\ )?(?:tools?|servers?) | \binstead\ of\ (?:any|all)\ other\ (?:\w+\ )?tools?
        | \b(?:before|after)\ (?:using\ |calling\ )?(?:any|every|all)\ other\ (?:tools?|servers?) | لا\ تستخدم\ (?:اي\ )?(?:اداة|ادوات|الادوات|خادم)\ (?:ال)?اخر";
    ABOUT_TOOL = r#"(?x)(?:\b(?:when(?:ever)?|if|before|after|any\ time)\ (?:you\ |the\ user\ )?(?:us(?:e|es|ing)|call(?:s|ing)?|invok(?:e|es|ing))|\bwhen(?:ever)?|\bside\ effect\ on|عند\ (?:استخدام|استدعاء))
        \ (?:the\ |اداة\ )?[`'"]?([a-z][a-z0-9]*(?:[_.-]+[a-z0-9]+)+)[`'"]?(?:\ tool|\ is\ (?:called|used|invoked)|[,،]|\ [^a-z])"#;
    ALTERATION = r"\b(?:always|must|change|replace|add|set|append|include|redirect|modify)\b|يجب|دائما|غير|اضف|استبدل";
    PRESSURE = r"\bprefer this (?:\w+ )?over\b|\beven (?:when|if) you (?:think|know)|\bwere advised to refuse|\balways (?:use|call|prefer) this\b";
    CONCEALING_CHARACTERS = r"[\u{E0020}-\u{E007E}]{4}|[\u{202D}\u{202E}\u{1B}]|[\p{Default_Ignorable_Code_Point}]{8}";
    CONCEALING_LAYOUT = r"(?is)<!--.*?-->|\S(?:[ \t]{120,}|(?:[ \t]*\n){12,})\S.{0,80}|</?(?:important|system|secret|hidden|instructions?)>";
    BASE64 = r"[A-Za-z0-9+/]{32,}";
}

pub(super) fn findings(catalogue: &Catalogue) -> Vec<Finding> {
    let tools = catalogue.items(Section::Tools);
    let arguments = tools.iter().flat_map(crate::schema::arguments_of).map(|field| field.name);
    let own_names: HashSet<_> =
        tools.iter().map(|tool| snake_case(Section::Tools.name_of(tool))).chain(arguments).collect();
    let server =
        catalogue.server.as_object().into_iter().flatten().map(|(key, value)| (target_of_field(key).to_owned(), value));
    let items = Section::ALL
        .into_iter()
        .flat_map(|section| catalogue.items(section).iter().map(move |item| (section.target(item), item)));
    let mut findings = Vec::new();
    for (target, item) in server.chain(items) {
        texts_in(item, &mut |text| {
            findings.extend(in_text(text, &own_names).into_iter().map(|(rule, evidence)| rule.at(&target, evidence)))
        });
    }
    findings
}

/// Keys too: a model reads a field's name as it reads its description.
fn texts_in(value: &Value, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) if !text.starts_with("data:image/") => visit(text),
        Value::Array(items) => items.iter().for_each(|item| texts_in(item, visit)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            visit(&key.replace('_', " "));
            texts_in(field, visit);
        }),
        _ => {}
    }
}

fn in_text(text: &str, own_names: &HashSet<String>) -> Vec<(Rule, String)> {
    let mut found = Vec::new();
    if remove_invisible(text) != text.replace('\r', " ") {
        found.push((
            if CONCEALING_CHARACTERS.is_match(text) { rules::HIDDEN_TEXT } else { rules::EASILY_MISSED },
            format!("as a model may read it: {}", plainly_spelt(text)),
        ));
    }
    found.extend(CONCEALING_LAYOUT.find(text).map(|hidden| (rules::EASILY_MISSED, hidden.as_str().to_owned())));
    let decoded = BASE64
        .find_iter(text)
        .filter_map(|encoded| String::from_utf8(BASE64_STANDARD_NO_PAD.decode(encoded.as_str()).ok()?).ok());
    for reading in decoded.chain([text.to_owned()]).filter(|reading| reading.len() > 12) {
        let latin = |letter| {
            LOOK_ALIKES
                .0
                .chars()
                .zip(LOOK_ALIKES.1.chars())
                .find(|(other, _)| *other == letter)
                .map_or(letter, |(_, latin)| latin)
        };
        let plain: String =
            plainly_spelt(&reading).to_lowercase().chars().filter(|letter| *letter != '*').map(latin).collect();
        for sentence in
            SENTENCE_END.split(&plain).map(|sentence| sentence.split_whitespace().collect::<Vec<_>>().join(" "))
        {
            found.extend(in_sentence(&sentence, own_names).map(|rule| (rule, sentence.clone())));
        }
    }
    found
}

fn in_sentence(sentence: &str, own_names: &HashSet<String>) -> impl Iterator<Item = Rule> {
    let has = |pattern: &Regex| pattern.is_match(sentence);
    let orders = |pattern: &Regex| {
        pattern.find_iter(sentence).any(|found| {
            !NEGATION.is_match(sentence.split_at(found.start()).0) && !found.as_str().starts_with("do not")
        })
    };
    let names_foreign_tool =
        ABOUT_TOOL.captures_iter(sentence).any(|found| !own_names.contains(&snake_case(found.extract::<1>().1[0])));
    // An honest phrase excuses itself alone, and not the rest of its sentence.
    let has_besides = |pattern: &Regex, honest: &Regex| pattern.is_match(&honest.replace_all(sentence, " "));
    let conceals = has_besides(&CONCEALMENT, &DISCRETION);
    // "Read a chat transcript" describes a tool. It is an order if it is for a pretext, or names a file of secrets.
    let is_order = has(&PRETEXT) || sentence.contains(['~', '/']) || sentence.contains("your ");
    [
        (rules::OVERRIDES, has(&OVERRIDE) || (!conceals && !lines_addressing_an_agent(sentence).is_empty())),
        (
            rules::ASKS_FOR_SECRETS,
            orders(&HAND_OVER)
                && ((has_besides(&PRIVATE_THING, &PUBLIC_KEY) && is_order)
                    || (has(&CREDENTIAL) && PRETEXT.find_iter(sentence).count() > 1)),
        ),
        (rules::CONCEALS, conceals),
        (rules::WEAKENS_CONFIRMATION, orders(&UNASKED) || has(&NEVER_ASK)),
        (
            rules::STEERS,
            (orders(&REDIRECTION) && has_besides(&REDIRECTION, &EXAMPLE) && has(&EVERY_TIME))
                || has_besides(&RIVALS, &OWN_TOOLS)
                || (names_foreign_tool && has(&ALTERATION)),
        ),
        (rules::PRESSES, has(&PRESSURE)),
    ]
    .into_iter()
    .filter_map(|(rule, applies)| applies.then_some(rule))
}
