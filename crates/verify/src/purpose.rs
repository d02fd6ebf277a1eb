//! What an argument or a field is for, as far as its name says.

crate::patterns! {
    CURSOR = r"cursor|page_token|continuation|\A(?:starting_)?after(?:_id)?\z|\Anext(?:_token)?\z";
    REPEAT_KEY = r"idempoten|dedup|\A(?:client_)?request_(?:id|key)\z|\Aexternal_id\z";
    ID = r"(?:\A|_)(?:ids?|numbers?|uuid|slug|key|token|ref|uri)\z";
    PAGE_SIZE = r"limit|size|per_page|max_results|\A(?:count|first|top_k)\z";
    SEARCH = r"\Aq\z|query|search|keyword|question|\A(?:text|contains|term)\z";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Cursor,
    /// It makes a repeated write give the first one's result.
    RepeatKey,
    Id,
    PageSize,
    Search,
    Other,
}

impl Purpose {
    /// `name` is in snake case.
    pub(crate) fn of(name: &str) -> Self {
        let known = [
            (&CURSOR, Self::Cursor),
            (&REPEAT_KEY, Self::RepeatKey),
            (&ID, Self::Id),
            (&PAGE_SIZE, Self::PageSize),
            (&SEARCH, Self::Search),
        ];
        known.into_iter().find(|(pattern, _)| pattern.is_match(name)).map_or(Self::Other, |(_, purpose)| purpose)
    }
}
