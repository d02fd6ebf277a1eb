//! Every word of the reader site's own. A language that lacks one does not compile.

use scopewell_page::markdown::CALLOUT_KINDS;

use super::switches::Age;

macro_rules! words {
    ($($name:ident: $english:literal, $arabic:literal;)+) => {
        /// One language's words.
        pub(super) struct Words {
            $(pub(super) $name: &'static str,)+
            /// Alongside [`CALLOUT_KINDS`].
            callouts: [&'static str; CALLOUT_KINDS.len()],
        }

        static ENGLISH: Words = Words { $($name: $english,)+ callouts: ENGLISH_CALLOUTS };
        static ARABIC: Words = Words { $($name: $arabic,)+ callouts: ARABIC_CALLOUTS };
    };
}

words! {
    tag: "en", "ar";
    direction: "ltr", "rtl";
    own_name: "English", "العربية";
    skip: "Skip to the content", "انتقل إلى المحتوى";
    sign_in: "Sign in", "تسجيل الدخول";
    sign_out: "Sign out", "تسجيل الخروج";
    console: "Console", "لوحة الإدارة";
    clients: "Your clients", "تطبيقاتك";

    documentation: "Documentation", "التوثيق";
    all_projects: "All documentation", "كل التوثيق";
    nothing_to_list: "There is no documentation to list here for you.", "لا يوجد هنا توثيق يُعرض لك.";
    other_versions: "Other versions", "إصدارات أخرى";
    start_reading: "Start reading", "ابدأ القراءة";
    contents: "Contents", "المحتويات";
    close: "Close", "إغلاق";
    overview: "Overview", "نظرة عامة";
    more: "More…", "المزيد…";
    on_this_page: "On this page", "في هذه الصفحة";
    neighbours: "Previous and next", "السابق والتالي";
    previous: "Previous", "السابق";
    next: "Next", "التالي";
    table: "Table", "جدول";

    project: "Project", "المشروع";
    version: "Version", "الإصدار";
    language: "Language", "اللغة";
    current: "current", "الحالي";
    older: "old", "قديم";
    newer: "preview", "تجريبي";
    lacks_page: "without this page", "بدون هذه الصفحة";
    about_older: "You are reading an old version.", "أنت تقرأ إصدارًا قديمًا.";
    about_newer: "You are reading a preview of a later version.", "أنت تقرأ معاينة لإصدار لاحق.";
    go_to_current: "Go to the current version,", "انتقل إلى الإصدار الحالي،";

    search: "Search", "بحث";
    question: "A question or keywords", "سؤال أو كلمات للبحث";
    any_project: "All", "الكل";
    usual_version: "Current", "الحالي";
    usual_language: "Automatic", "تلقائية";
    results: "Best matches", "أفضل النتائج";
    no_match: "No page matches. Try other words.", "لا توجد صفحة مطابقة. جرّب كلمات أخرى.";
    no_good_match: "No page matches closely. These are the nearest.", "لا توجد صفحة مطابقة تمامًا. هذه أقرب النتائج.";
    not_searched: "That could not be searched. Try a shorter question, or other filters.", "تعذّر هذا البحث. جرّب سؤالًا أقصر أو مرشّحات أخرى.";
    without_filters: "Search without filters", "ابحث بلا مرشّحات";
    in_other_language: "There are matches in another language:", "توجد نتائج بلغة أخرى:";
    untranslated: "not translated", "غير مترجمة";

    not_found: "Page not found", "الصفحة غير موجودة";
    about_not_found: "You have no page at this address. It may have moved, or it may be for other readers.", "لا توجد لك صفحة بهذا العنوان. ربما نُقلت، أو ربما كانت لقرّاء آخرين.";
    found_elsewhere: "You may be looking for one of these:", "ربما تبحث عن إحدى هذه الصفحات:";
    sign_in_for_more: "Sign in, if you have an account", "سجّل الدخول إن كان لديك حساب";
    paused: "The documentation is paused", "التوثيق متوقف مؤقتًا";
    about_pause: "Its owner has stopped serving it for now. Try again later, or ask whoever gave you access.", "أوقف مالكه عرضه في الوقت الحالي. حاول لاحقًا، أو اسأل من منحك الوصول.";
    busy: "Try again shortly", "حاول بعد قليل";
    about_busy: "The server cannot show this just now.", "لا يستطيع الخادم عرض هذه الصفحة الآن.";
    refused: "This cannot be shown", "تعذّر عرض هذه الصفحة";
    about_refusal: "The request was refused. If that lasts, ask whoever gave you access.", "رُفض الطلب. إن تكرر ذلك فاسأل من منحك الوصول.";
}

#[rustfmt::skip]
const ENGLISH_CALLOUTS: [&str; 14] = [
    "Attention", "Caution", "Check", "Critical", "Danger", "Error", "Example", "Hint", "Important", "Info", "Note",
    "Success", "Tip", "Warning",
];

#[rustfmt::skip]
const ARABIC_CALLOUTS: [&str; 14] = [
    "انتبه", "تنبيه", "تحقّق", "بالغ الأهمية", "خطر", "خطأ", "مثال", "تلميح", "مهم", "معلومة", "ملاحظة",
    "نجاح", "نصيحة", "تحذير",
];

impl Words {
    /// Those of the first of these languages that the site speaks.
    pub(super) fn first_of<'t>(tags: impl IntoIterator<Item = &'t str>) -> &'static Self {
        let spoken = |tag: &str| [&ENGLISH, &ARABIC].into_iter().find(|words| tag.split('-').next() == Some(words.tag));
        tags.into_iter().find_map(spoken).unwrap_or(&ENGLISH)
    }

    pub(super) fn other(&self) -> &'static Self {
        if self.tag == ARABIC.tag { &ENGLISH } else { &ARABIC }
    }

    pub(super) fn callout(&self, kind: &str) -> &'static str {
        CALLOUT_KINDS.iter().zip(self.callouts).find(|(own, _)| **own == kind).map_or("", |(_, name)| name)
    }

    pub(super) fn age(&self, age: &Age) -> &'static str {
        match age {
            Age::Newer => self.newer,
            Age::Default => self.current,
            Age::Older => self.older,
        }
    }
}
