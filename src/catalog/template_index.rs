//! Finds the few URI templates that could match a URI among many, by the literal text that they start with.

use std::collections::BTreeSet;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Template;

#[derive(Default)]
pub struct TemplateIndex {
    templates: Vec<Box<[u8]>>,
    places_by_start: HashMap<Box<[u8]>, Vec<usize>>,
    start_lengths: BTreeSet<usize>,
}

impl TemplateIndex {
    pub fn add(&mut self, template: &[u8]) {
        // A URI may spell any other text percent-encoded.
        let length = template.iter().take_while(|byte| byte.is_ascii_graphic() && **byte != b'{').count();
        self.start_lengths.insert(length);
        self.places_by_start.entry(template[..length].into()).or_default().push(self.templates.len());
        self.templates.push(template.into());
    }

    /// Those that pass [`Template::could_match`], in the order in which they were added.
    pub fn candidates(&self, uri: &str) -> impl Iterator<Item = &[u8]> {
        let starts = self.start_lengths.iter().map_while(|&length| uri.as_bytes().get(..length));
        let mut places: SmallVec<[usize; 8]> =
            starts.filter_map(|start| self.places_by_start.get(start)).flatten().copied().collect();
        places.sort_unstable();
        places.into_iter().map(|place| &*self.templates[place]).filter(|template| Template::could_match(template, uri))
    }
}
