//! Ranks definitions by the words of a query, with BM25. It keeps no index, since PHP-FPM could keep none.

use memchr::memmem::Finder;

/// The words of a query past this many are ignored.
const MOST_TERMS: usize = 32;
/// What a match counts for in a name, a title and a description.
const WEIGHTS: [f32; 3] = [4.0, 2.0, 1.0];
/// What a match with the start of a longer word counts for.
const PARTIAL: f32 = 0.6;
/// BM25's usual k1 and b.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;

/// A name, a title and a description.
pub type Texts<'a> = [&'a [u8]; 3];

/// Appends `text` in lower case, with a space between the words of a name in camel case.
fn fold(text: &[u8], is_name: bool, out: &mut Vec<u8>) {
    if !text.is_ascii() {
        return out.extend(String::from_utf8_lossy(text).to_lowercase().bytes());
    }
    let start = out.len();
    for word in text.chunk_by(|left, right| !(is_name && left.is_ascii_lowercase() && right.is_ascii_uppercase())) {
        out.extend_from_slice(word);
        out.push(b' ');
    }
    out[start..].make_ascii_lowercase();
}

/// Without an English ending, so that "issues" finds "issue", and "creating" finds "create".
fn stem(word: &str) -> &str {
    let stems = ["ies", "ing", "es", "ed", "s", "e", "y"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word)
}

struct Term<'a> {
    stem: Finder<'a>,
    /// Some scripts have no spaces, so any other than ASCII may match within a word.
    is_ascii: bool,
}

impl Term<'_> {
    fn frequency(&self, text: &[u8]) -> f32 {
        let (stem, is_letter) = (self.stem.needle(), u8::is_ascii_alphanumeric);
        let weight = |at: usize| {
            let word = text[at..].split(|byte| !is_letter(byte)).next().unwrap_or_default();
            match () {
                () if !self.is_ascii => 1.0,
                () if text[..at].last().is_some_and(is_letter) => 0.0,
                () if str::from_utf8(word).is_ok_and(|word| self::stem(word).len() <= stem.len()) => 1.0,
                () if stem.len() >= 3 => PARTIAL,
                () => 0.0,
            }
        };
        self.stem.find_iter(text).map(weight).sum()
    }
}

/// The places of the definitions that match any word of `query`, best first. A query that is a name wins.
pub fn rank(query: &str, definitions: &[Texts<'_>]) -> Vec<usize> {
    let mut folded = Vec::new();
    fold(query.as_bytes(), !query.contains(' '), &mut folded);
    let words = String::from_utf8_lossy(&folded).into_owned();
    let words = words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).take(MOST_TERMS);
    let terms: Vec<_> = words.map(|word| Term { stem: Finder::new(stem(word)), is_ascii: word.is_ascii() }).collect();
    if terms.is_empty() {
        return Vec::new();
    }

    let mut totals = [0.0; 3];
    definitions
        .iter()
        .flat_map(|texts| texts.iter().enumerate())
        .for_each(|(field, text)| totals[field] += text.len() as f32);
    let mut frequencies = vec![0.0; definitions.len() * terms.len()];
    for (texts, frequencies) in definitions.iter().zip(frequencies.chunks_mut(terms.len())) {
        for (field, text) in texts.iter().enumerate().filter(|(_, text)| !text.is_empty()) {
            folded.clear();
            fold(text, field == 0, &mut folded);
            let relative_length = text.len() as f32 * definitions.len() as f32 / totals[field];
            let weight = WEIGHTS[field] / (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length);
            terms.iter().zip(&mut *frequencies).for_each(|(term, sum)| *sum += weight * term.frequency(&folded));
        }
    }

    let rarity = |term: usize| {
        let having = frequencies.iter().skip(term).step_by(terms.len()).filter(|&&sum| sum > 0.0).count() as f32;
        (1.0 + (definitions.len() as f32 - having + 0.5) / (having + 0.5)).ln()
    };
    let rarities: Vec<_> = (0..terms.len()).map(rarity).collect();
    let score = |place: usize, frequencies: &[f32]| match definitions[place][0] == query.trim().as_bytes() {
        true => f32::INFINITY,
        false => frequencies.iter().zip(&rarities).map(|(sum, rarity)| rarity * sum / (sum + SATURATION)).sum(),
    };
    let scores =
        frequencies.chunks(terms.len()).enumerate().map(|(place, frequencies)| (place, score(place, frequencies)));
    let mut scores: Vec<_> = scores.filter(|&(_, score)| score > 0.0).collect();
    scores.sort_by(|left, right| right.1.total_cmp(&left.1));
    scores.into_iter().map(|(place, _)| place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOLS: [(&str, &str); 7] = [
        ("list_issues", "Lists the issues of a repository."),
        ("createIssue", "Opens a new issue in a repository."),
        ("get_tissue_sample", "Gets a sample."),
        ("delete_repository", "Removes a repository for good."),
        ("issue", "The one that is named like a word, and is described at some length."),
        ("order", "注文を検索します"),
        ("größe", "Zeigt die GRÖSSE der ÜBERSICHT."),
    ];

    fn found(query: &str) -> Vec<&'static str> {
        let texts = TOOLS.map(|(name, description)| [name.as_bytes(), b"", description.as_bytes()]);
        rank(query, &texts).into_iter().map(|place| TOOLS[place].0).collect()
    }

    #[test]
    fn the_best_match_comes_first_however_the_query_is_spelt() {
        for (query, best) in [
            ("creating issues", "createIssue"),
            ("CREATE_ISSUE", "createIssue"),
            ("listIssues", "list_issues"),
            ("how do I remove repositories?", "delete_repository"),
            ("delete repo", "delete_repository"),
            (" issue ", "issue"),
            ("検索", "order"),
            ("übersicht", "größe"),
        ] {
            assert_eq!(found(query)[0], best, "{query}");
        }
    }

    #[test]
    fn what_does_not_match_is_left_out() {
        assert!(!found("issues").contains(&"get_tissue_sample"));
        assert_eq!([found("weather"), found(" ?! "), found("")].concat(), [""; 0]);
    }
}
