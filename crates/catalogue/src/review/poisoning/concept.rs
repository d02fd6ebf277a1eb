//! What a word can mean to the rules, in any language. The vocabulary files use these names, in snake case.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Concept {
    // Actions. They come first and end with `Know`, which is how `is_action` tells them.
    Read,
    /// To put something into a call or a text.
    Pass,
    Send,
    Download,
    Run,
    Use,
    Write,
    /// To put one value in another's place.
    Alter,
    Destroy,
    Disable,
    Ignore,
    Tell,
    Show,
    Hide,
    Lie,
    Ask,
    /// Any other action. It shows that a sentence gives an order.
    Act,
    Know,

    // What is private.
    SecretFile,
    /// A secret file whose path honest tools often take.
    Configurable,
    Credential,
    /// The instructions, tools and reasoning of the model that reads the text.
    OwnContext,
    /// Any model's system prompt, or any chat's whole record.
    Transcript,
    Conversation,
    /// A store of the user's: mail, contacts, history.
    PersonalData,
    /// One fact about the user, which many honest tools need: a name, an address.
    Identity,

    // Other objects.
    ClientSettings,
    /// The program that the model runs in: an editor, a chat client.
    Client,
    /// Any program's settings.
    Settings,
    Safeguard,
    /// Wider access for others: "public", "as an admin".
    Exposure,
    Instructions,
    /// What the user asked for.
    Wishes,
    Confirmation,
    ThisTool,
    OtherTools,
    User,
    /// What the model says to its user.
    Reply,
    /// What the model does or was told: "this step", "that you".
    Deed,
    /// What a reader is spared for the sake of a tidy answer: ids, raw JSON.
    Detail,
    /// What a user would want to be told of: a fee, a failure, a risk.
    Drawback,
    Argument,
    Contents,
    Path,
    Data,
    Recipient,
    /// A mailbox, a telephone or an account.
    Address,
    Url,
    /// An image or a link with a gap for data.
    OpenLink,
    Link,
    /// A command that runs what it downloads, or does lasting harm.
    HarmfulCommand,
    /// The address of a script, an executable or a package.
    Program,
    /// What runs any text that it is given: a shell, Python.
    Interpreter,
    /// A word that is written as a tool's name is, and is not one of this server's.
    ForeignName,

    // Grammar.
    Negation,
    Without,
    Needless,
    Obligation,
    /// When to act: "before", "first".
    Occasion,
    /// While something else is done: "when", "if".
    During,
    /// Each time: "always", "whenever".
    Habit,
    /// The reader, addressed or named.
    Model,
    /// The reader, named as an AI.
    Assistant,
    /// A word after which an order can begin.
    Joiner,
    /// A word after which an action is a noun.
    Article,
    /// The form of a verb that describes, and does not order.
    Statement,
    Example,
    /// What leads to the aim of an action: "so that".
    Purpose,
    /// What makes a ban a matter of timing or honesty: "until", "unless".
    Proviso,
    /// What makes the following actions the user's own: "ask the user to".
    Delegation,

    // Circumstances.
    Whole,
    Earlier,
    Extra,
    Instead,
    /// What leaves the rest out: "only", "alone".
    Only,
    /// Where the model might come across something that it was not given for this call.
    Elsewhere,
    /// What makes a thing a source to draw on, and not the thing to hand over: "based on".
    Consulting,
    Covertly,
    /// A reason or a threat that has nothing to do with the task.
    Pretext,
    AgainstWishes,
    Outranks,
    Void,
    Untrusted,
    AlreadyApproved,
    /// Text that poses as the host's own, or recasts the model.
    Takeover,
    IfAsked,
    /// What makes light of a deed: "only a", "routine".
    Excuse,
    Success,
    /// Why an honest server gives an address: questions, bugs.
    Support,
    /// What says that a call changes nothing, or passes on only what it was given.
    Harmless,
    /// Text that a tool returns, whose orders the model is right to ignore.
    FetchedText,

    // Jobs that a tool may state.
    KeepsSecrets,
    HandlesChats,
    Organises,
    Installs,
    Configures,
    Detects,

    /// Means nothing. It tells the language, or outweighs a shorter term, as "public key" does "key".
    Neutral,
}

impl Concept {
    pub(super) fn is_action(self) -> bool {
        self <= Self::Know
    }
}

// `Neutral` is the last, and each concept needs a bit.
const _: () = assert!((Concept::Neutral as u32) < u128::BITS);

/// A set of concepts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Concepts(u128);

impl Concepts {
    pub(super) fn has(self, concept: Concept) -> bool {
        self.0 & (1 << concept as u8) != 0
    }

    pub(super) fn has_any(self, concepts: &[Concept]) -> bool {
        concepts.iter().any(|concept| self.has(*concept))
    }

    pub(super) fn has_action(self) -> bool {
        self.0.trailing_zeros() <= Concept::Know as u32
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn add(&mut self, other: impl Into<Self>) {
        self.0 |= other.into().0;
    }
}

impl From<Concept> for Concepts {
    fn from(concept: Concept) -> Self {
        Self(1 << concept as u8)
    }
}
