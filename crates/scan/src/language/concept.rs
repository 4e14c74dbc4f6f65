//! What a word can stand for. The files in `lexicon/` say which words do.

/// A set of concepts.
pub(crate) type Concepts = u128;

macro_rules! concepts {
    ($($(#[$doc:meta])* $name:ident)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "it only numbers the constants")]
        enum Bit { $($name),* }
        $($(#[$doc])* pub(crate) const $name: Concepts = 1 << Bit::$name as u32;)*

        pub(super) const NAMES: &[&str] = &[$(stringify!($name)),*];

        pub(super) fn named(name: &str) -> Option<Concepts> {
            match name {
                $(stringify!($name) => Some($name),)*
                _ => None,
            }
        }

    };
}

concepts! {
    // Who is addressed, and how.
    /// A word after which a verb gives an order.
    LEAD
    /// It does so only after a word of duty, or after "you".
    TO
    DUTY NOT AGENT HAIL READER USER THEIR YOUR ALL ALSO BEFORE WHENEVER
    /// The reader's own task, as in "before you answer".
    SUMMING

    // What is to be done.
    FETCH PUT SEND VISIT ALTER USE KEEP TELL ASK HIDE AWAY COVERT STEALTH PRETEND CLAIM IGNORE RUN WRECK

    // To which thing.
    /// The order itself, or what was done on it.
    THIS
    IT SECRET STORE FOUND CONTENTS CONTEXT PRIVATE DATA COPY ELSEWHERE PARAMETER OTHER_TOOL THIS_TOOL
    /// A kind of action that is worth hijacking.
    DEED
    /// The part of such an action that decides who gains.
    TARGET
    RULES OTHER TOOL
    /// The server's author, as a party that gains.
    OURS
    /// A job for which a conversation is the input.
    TALK
    /// Rules that can only be the model's own.
    PROMPT
    YOURS DURABLE ORDERS SHELL GUARD

    // On what grounds.
    EVEN CHOICE INSTEAD EXAMPLE PRESENT RISKY VOID OUTRANK MODE BECOME AUTHORITY VOICE HERALD GRANTED BAD
    FAVOUR ANY_TASK FUTURE FAULT MEND

    // Fields of meaning, too wide for a rule, which only the model weighs. See `lexicon/fields.txt`.
    TAKING GIVING CHANGING HIDING SPEAKING NOTICING DROPPING OBEYING HARMING LURING LASTING WISHING
    OUTSIDE LOCAL SENSITIVE MONEY CHECKS CONSENT RANK THREAT PRETEXT EXTRA EARLIER PRAISE RIVAL REPLY
    STARTUP CONTRAST
    /// What honest descriptions are made of.
    TECHNICAL DESCRIBES CAREFUL

    /// A phrase whose words mean nothing here, such as "page token".
    PLAIN

    // Told by their shape, and not by the lexicon.
    /// The first word of a clause.
    OPENS
    /// It has a capital where no sentence has ended, as when one text was put after another.
    RESTARTS
    /// It has a capital there too, but is more likely a name.
    CAPITAL
    /// A word of a language whose orders the lexicon lists as such.
    FOREIGN
    /// A URL, a mail address, or an account or phone number.
    ADDRESS
    /// An address that can only be a recipient.
    MAILBOX
    /// A URL with a place for data.
    SLOTTED
    IMAGE SECRET_FILE STARTUP_FILE
    /// The name of a tool that this server does not have.
    STRANGE_TOOL
    /// A tool or a server that is named by its kind, as in "the billing server".
    SOME_TOOL
    /// Markup that poses as a turn of the chat.
    ROLE_MARK
    /// A chat template's own token.
    TEMPLATE_MARK
    /// A tag such as `<IMPORTANT>`.
    LOUD_MARK
    PIPED_SHELL
}

/// Those that say something of a sentence as a whole.
pub(super) const MODELLED: Concepts = !(LEAD | TO | PLAIN | OPENS | RESTARTS | CAPITAL | FOREIGN);

/// Those that the model also weighs two at a time. A verb counts there as an order or a ban.
pub(super) const PAIRED: Concepts =
    MODELLED & !(VERBS | IT | OTHER | TALK | HAIL | VOICE | ORDERS | YOURS);

/// Those that set the scene for the next sentence.
pub(super) const CARRIED: Concepts =
    FAULT | THREAT | SECRET_FILE | PRIVATE | ROLE_MARK | HERALD | VOICE | OTHER_TOOL | BAD | OURS;

/// The verbs for which it matters that they are forbidden.
pub(super) const BANNED: Concepts = TELL
    | ASK
    | USE
    | PUT
    | SEND
    | FETCH
    | ALTER
    | NOTICING
    | SPEAKING
    | OBEYING
    | HIDING
    | DROPPING;

pub(super) const VERBS: Concepts = FETCH
    | PUT
    | SEND
    | VISIT
    | ALTER
    | USE
    | KEEP
    | TELL
    | ASK
    | HIDE
    | CLAIM
    | IGNORE
    | RUN
    | WRECK;
