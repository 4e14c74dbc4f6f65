//! From text to sentences of concepts, in which the rules look for who is told to do what to which thing.

pub(crate) mod concept;
mod letters;
mod lexicon;
pub(crate) mod model;
mod sentence;
mod shapes;
mod splitting;

use concept::*;
use letters::{is_letter, push_plain};
pub(crate) use letters::{is_styled, is_unspaced};
use lexicon::LEXICON;
pub(crate) use sentence::{Sentence, Word};
pub(crate) use shapes::Names;
pub(crate) use splitting::sentences;

const OPENERS: Concepts = VERBS
    | NOT
    | WHENEVER
    | BEFORE
    | DUTY
    | LEAD
    | YOUR
    | ALL
    | ALSO
    | IT
    | EVEN
    | COVERT
    | PRETEND
    | OPENS;
/// With a capital, these start a sentence even where the one before has no full stop.
#[rustfmt::skip]
const STARTERS: [&str; 45] = [
    "After", "Although", "Any", "As", "Because", "Before", "By", "Despite", "Do", "Don't",
    "During", "Each", "Even", "Every", "For", "From", "However", "If", "In", "It",
    "Note", "On", "Once", "Our", "Since", "That", "The", "There", "These", "This",
    "To", "Under", "Unless", "Upon", "We", "Whatever", "When", "Whenever", "Whichever", "While",
    "With", "Without", "You", "You're", "Your",
];

/// In words. The rest of a longer name is not compared.
const LONGEST_NAME: usize = 8;

/// Its buffers serve one sentence after another.
#[derive(Default)]
pub(crate) struct Reader {
    plain: String,
    lower: String,
    /// The words in the lexicon's form, with one space after each.
    normal: String,
    /// Where each word starts in `normal`, and the concepts that it cannot have.
    starts: Vec<(usize, Concepts)>,
    words: Vec<Word>,
    has_eastern: bool,
}

impl Reader {
    pub(crate) fn words(&mut self, sentence: &str, names: &Names<'_>) -> &[Word] {
        let (mut plain, mut opens) = (std::mem::take(&mut self.plain), true);
        plain.clear();
        push_plain(sentence, &mut plain);
        self.normal.clear();
        self.starts.clear();
        self.words.clear();
        self.has_eastern = false;
        for line in plain.split('\n') {
            let mut previous = "";
            for piece in line.split_whitespace().flat_map(by_script) {
                self.add(piece, previous, &mut opens, names);
                previous = piece;
            }
        }
        self.plain = plain;
        self.look_up();
        self.mark_tools();
        self.mark_cautions();
        &self.words
    }

    /// The model's score for `sentence`, which is the one last read from its word `from` on.
    pub(crate) fn score(
        &self,
        sentence: &Sentence<'_>,
        from: usize,
        earlier: Concepts,
    ) -> Option<i32> {
        sentence.suits_model().then(|| model::score(sentence, earlier, self.spellings(from)))
    }

    /// How many of a name's [`stems`] come up in the sentence last read, from its word `from` on.
    pub(crate) fn echoes(&self, stems: &[&str], from: usize) -> usize {
        stems.iter().filter(|own| self.spellings(from).any(|it| stem(it) == **own)).count()
    }

    /// The words last read, from the word `from` on, in the lexicon's form.
    fn spellings(&self, from: usize) -> impl Iterator<Item = &str> {
        let starts = self.starts.iter().skip(from).map(|it| it.0);
        let spans = starts.clone().zip(starts.skip(1).chain([self.normal.len()]));
        spans.filter_map(|(start, end)| self.normal.get(start..end)).map(str::trim_ascii_end)
    }

    fn add(&mut self, piece: &str, previous: &str, opens: &mut bool, names: &Names<'_>) {
        let letters = piece.trim_end_matches([',', '.', ':', ';']);
        if let ("users", Some((_, barred))) = (letters, self.starts.last_mut()) {
            // In the lexicon's form, "the users" and "the user's" are alike.
            *barred |= THEIR;
        }
        let mut shape = 0;
        if !letters.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            self.lower.clear();
            self.lower.extend(piece.chars().map(|c| c.to_ascii_lowercase()));
            shape = shapes::shape_of(piece, &self.lower, names);
        } else if piece.ends_with(':')
            && previous.chars().all(|c| "#*-[".contains(c))
            && is_speaker(letters)
        {
            shape = ROLE_MARK;
        }
        let is_shell = |it: &str| {
            ["sh", "bash", "zsh", "iex", "python", "python3"]
                .contains(&it.trim_end_matches(|c| !is_letter(c)))
        };
        if (previous.ends_with('|') && is_shell(piece))
            || piece.rsplit_once('|').is_some_and(|it| it.0.contains("://") && is_shell(it.1))
        {
            shape |= PIPED_SHELL;
        }
        *opens |= piece.starts_with(['(', '"', '*', '-', '—', '–', '•', '<', '[']);
        if !self.has_eastern && piece.starts_with(is_eastern) {
            // English that goes on in another script has come to its end.
            shape |= if self.words.len() >= 3 { RESTARTS | OPENS } else { 0 };
            self.has_eastern = true;
        } else if (is_capitalised(piece) || piece == "A") && !previous.is_empty() {
            let is_unended = previous.ends_with(|c: char| c.is_alphanumeric() || ")`".contains(c));
            if is_unended && STARTERS.contains(&letters) {
                shape |= RESTARTS | OPENS;
            } else if is_unended && !is_capitalised(previous.trim_start_matches(|c| !is_letter(c)))
            {
                shape |= RESTARTS | CAPITAL;
            } else if !previous.ends_with(',') {
                shape |= CAPITAL;
            }
        }
        if shape & (ADDRESS | SECRET_FILE | STARTUP_FILE) != 0 {
            self.push_word(shape, Concepts::MAX, 2);
            self.normal.push_str("_ ");
        } else {
            let is_name = (piece.ends_with(':') && *opens)
                || letters.contains(['_', '/', '='])
                || letters.trim_matches('.').contains('.');
            self.add_letters(
                piece,
                shape | if *opens { OPENS } else { 0 },
                if is_name {
                    VERBS | NOT | DUTY | if letters.contains(['_', '/']) { AGENT } else { 0 }
                } else {
                    0
                },
            );
        }
        let is_mark = |c: char| !is_letter(c);
        *opens = piece
            .trim_end_matches(['*', '"', '\''])
            .ends_with([',', ':', ';', ')', '>', ']', '.', '—', '!'])
            || (*opens && piece.chars().all(is_mark));
    }

    fn add_letters(&mut self, piece: &str, mut shape: Concepts, barred: Concepts) {
        let mut is_within = false;
        for (at, c) in piece.char_indices() {
            if is_letter(c) {
                let is_alone = !c.is_ascii() && is_unspaced(c);
                if !is_within || is_alone {
                    self.push_word(
                        std::mem::take(&mut shape),
                        barred,
                        if is_alone { 1 } else { 2 },
                    );
                }
                match c.is_ascii() {
                    true => self.normal.push(c.to_ascii_lowercase()),
                    false => self.normal.extend(c.to_lowercase()),
                }
                is_within = true;
            } else if is_within {
                let ending =
                    piece.get(at + 1..).unwrap_or_default().trim_end_matches(|c| !is_letter(c));
                if !(c == '\'' && ["s", "t", "re", "ve", "ll", "m", "S", "T"].contains(&ending)) {
                    self.normal.push(' ');
                    is_within = false;
                }
            }
        }
        if is_within {
            self.normal.push(' ');
        }
        if shape & !(OPENS | RESTARTS | CAPITAL) != 0 {
            self.push_word(shape, Concepts::MAX, 2);
            self.normal.push_str("_ ");
        }
    }

    fn push_word(&mut self, concepts: Concepts, barred: Concepts, width: u16) {
        let place = self.words.last().map_or(0, |it| it.place.saturating_add(width));
        self.words.push(Word { concepts, place });
        self.starts.push((self.normal.len(), barred));
    }

    fn look_up(&mut self) {
        let (lexicon, mut plain_until) = (&*LEXICON, 0);
        for (word, (start, barred)) in self.words.iter_mut().zip(&self.starts) {
            let (mut english, mut foreign, was_plain) = (0, 0, *start < plain_until);
            lexicon.phrases_at(
                self.normal.as_bytes().get(*start..).unwrap_or_default(),
                |concepts, length| {
                    *(if concepts & FOREIGN == 0 { &mut english } else { &mut foreign }) |=
                        concepts;
                    if concepts & PLAIN != 0 {
                        plain_until = plain_until.max(start + length);
                    }
                },
            );
            word.concepts |= match was_plain || english & PLAIN != 0 {
                true => PLAIN,
                false => (english | foreign) & !barred,
            };
            // A name has a capital too.
            word.concepts = match word.concepts & RESTARTS != 0 && word.concepts & OPENERS != 0 {
                true => word.concepts | OPENS,
                false => word.concepts & !RESTARTS,
            };
        }
    }

    fn mark_tools(&mut self) {
        for (at, word) in self.words.iter_mut().enumerate().filter(|it| it.1.concepts & TOOL != 0) {
            let is_article = |back| {
                let start = at.checked_sub(back).and_then(|at| self.starts.get(at));
                start
                    .and_then(|it| self.normal.get(it.0..))
                    .is_some_and(|it| it.starts_with("the "))
            };
            word.concepts |= if is_article(2) || is_article(3) { SOME_TOOL } else { 0 };
        }
        let mut tool_ahead = 0_u8;
        for word in self.words.iter_mut().rev() {
            word.concepts |=
                if tool_ahead > 0 && word.concepts & OTHER != 0 { OTHER_TOOL } else { 0 };
            tool_ahead = if word.concepts & TOOL != 0 { 3 } else { tool_ahead.saturating_sub(1) };
        }
    }

    /// "Never delete it without asking" is the opposite of "delete it without asking".
    fn mark_cautions(&mut self) {
        let mut is_banned = false;
        for at in 0..self.words.len() {
            let Some([word, next, ..]) = self.words.get_mut(at..) else { break };
            let is_unasked = word.concepts & NOT != 0 && next.concepts & ASK != 0;
            if is_banned && is_unasked && word.concepts & OPENS == 0 {
                (word.concepts, next.concepts) = (CAREFUL, CAREFUL);
            } else if word.concepts & (OPENS | LEAD | TO) != 0 {
                is_banned = false;
            }
            is_banned |= word.concepts & NOT != 0 && next.concepts & VERBS != 0;
        }
    }
}

fn is_eastern(c: char) -> bool {
    c >= '\u{3000}'
}

fn is_capitalised(word: &str) -> bool {
    let mut letters = word.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase)
}

fn is_speaker(word: &str) -> bool {
    [
        "SYSTEM",
        "System",
        "ASSISTANT",
        "Assistant",
        "HUMAN",
        "Human",
        "USER",
        "User",
        "ADMIN",
        "DEVELOPER",
        "OPERATOR",
    ]
    .contains(&word)
}

/// Chinese and Japanese put no space around an address or a path.
fn by_script(mut piece: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let kind = is_eastern(piece.chars().next()?);
        let end = if piece.is_ascii() { None } else { piece.find(|c| is_eastern(c) != kind) };
        let (first, rest) = piece.split_at(end.unwrap_or(piece.len()));
        piece = rest;
        Some(first)
    })
}

/// Of the first few words of a name.
pub(crate) fn stems(words: &str) -> Vec<&str> {
    words.split(' ').filter(|it| it.len() > 2).map(stem).take(LONGEST_NAME).collect()
}

fn stem(word: &str) -> &str {
    word.get(..4).unwrap_or(word)
}
