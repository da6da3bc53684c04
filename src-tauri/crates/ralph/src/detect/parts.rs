//! The parts of a project: its top folder and each folder with a manifest, with what they offer.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::language::Language;
use super::project::{DOUBTFUL, Offer, Project};
use super::walk::{self, MAX_ENTRIES};
use super::{SuggestionKind, javascript, languages, native, python, runners};

const MAX_PARTS: usize = 1000;

type Detector = fn(&mut Project);

/// Between equal priorities, the earlier one wins.
const DETECTORS: [(Language, Detector); 23] = [
    (Language::JavaScript, javascript::package),
    (Language::JavaScript, javascript::deno),
    (Language::Python, python::detect),
    (Language::Rust, languages::rust),
    (Language::Go, languages::go),
    (Language::Jvm, languages::java),
    (Language::Ruby, languages::ruby),
    (Language::DotNet, languages::dotnet),
    (Language::Php, languages::php),
    (Language::Swift, native::swift),
    (Language::Swift, native::xcode),
    (Language::Dart, languages::dart),
    (Language::Any, languages::by_marker),
    (Language::Jvm, languages::clojure),
    (Language::Native, native::conan),
    (Language::Native, native::cmake),
    (Language::Native, native::meson),
    (Language::Native, native::zig),
    (Language::Native, native::autotools),
    (Language::Unknown, runners::make),
    (Language::Unknown, runners::just),
    (Language::Unknown, runners::task),
    (Language::Unknown, runners::earthly),
];

pub struct Part {
    /// From the top, with `/`. The top's is empty.
    pub path: String,
    pub project: Project,
    /// The best first.
    pub offers: Vec<Offer>,
    /// The places of the parts that it is in, the nearest first.
    pub outer: Vec<usize>,
    /// The languages of the test files in it that are in no inner part of that language.
    own_tests: HashSet<Language>,
    all_tests: HashSet<Language>,
}

pub struct Parts {
    /// The top first, and each before those in it.
    pub all: Vec<Part>,
    /// Folders with test files that no part has a command for.
    pub unclaimed: Vec<(String, Language)>,
}

impl Parts {
    pub fn of(top: Project) -> Self {
        let walk = walk::walk(&top.enclosing(), MAX_ENTRIES);
        let mut all = vec![Part::new(String::new(), top, Vec::new())];
        let mut places = HashMap::from([("", 0)]);
        let mut is_complete = walk.is_complete;
        for folder in walk.folders.iter().filter(|one| one.has_manifest && !one.path.is_empty()) {
            if all.len() == MAX_PARTS {
                is_complete = false;
                break;
            }
            let Ok(project) = all[0].project.inner(&folder.path) else { continue };
            all.push(Part::new(folder.path.clone(), project, holding(&places, &folder.path)));
            places.insert(&folder.path, all.len() - 1);
        }
        if !is_complete {
            all[0].project.warn(
                "The project is too large to look through, so the commands may leave parts out.",
            );
        }

        let mut unclaimed = Vec::new();
        for folder in &walk.folders {
            let holders = holding(&places, &folder.path);
            for &language in &folder.tests {
                for at in &holders {
                    all[*at].all_tests.insert(language);
                }
                match holders.iter().find(|at| all[**at].has_test_command(language)) {
                    Some(owner) => drop(all[*owner].own_tests.insert(language)),
                    None => unclaimed.push((folder.path.clone(), language)),
                }
            }
        }
        Self { all, unclaimed }
    }
}

/// The places of the parts at and above `path`, the nearest first.
fn holding(places: &HashMap<&str, usize>, path: &str) -> Vec<usize> {
    let above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
    let top = (!path.is_empty()).then_some("");
    let paths = std::iter::once(path).chain(above).chain(top);
    paths.filter_map(|path| places.get(path).copied()).collect()
}

impl Part {
    fn new(path: String, mut project: Project, outer: Vec<usize>) -> Self {
        for (language, detector) in DETECTORS {
            project.language = language;
            detector(&mut project);
        }
        let mut offers = std::mem::take(&mut project.offers);
        offers.sort_by_key(|offer| Reverse(offer.priority));
        Self { path, project, offers, outer, own_tests: HashSet::new(), all_tests: HashSet::new() }
    }

    pub fn has_test_command(&self, language: Language) -> bool {
        self.offers.iter().any(|one| one.kind == SuggestionKind::Test && one.language == language)
    }

    /// For each language the best command of this kind, and of those one that can start here.
    pub fn best_by_language(&self, kind: SuggestionKind) -> Vec<Offer> {
        let mut best: Vec<Offer> = Vec::new();
        for offer in self.offers.iter().filter(|offer| offer.kind == kind) {
            match best.iter_mut().find(|other| other.language == offer.language) {
                None => best.push(offer.clone()),
                Some(other)
                    if offer.priority > DOUBTFUL
                        && !self.can_start(other)
                        && self.can_start(offer) =>
                {
                    *other = offer.clone();
                }
                Some(_) => {}
            }
        }
        best
    }

    pub fn can_start(&self, offer: &Offer) -> bool {
        self.project.missing_program(&offer.command).is_none()
    }

    /// Whether the command has something to do. Some runners fail where they find no tests.
    pub fn has_work_for(&self, offer: &Offer) -> bool {
        if offer.kind != SuggestionKind::Test {
            return true;
        }
        if offer.priority <= DOUBTFUL {
            return false;
        }
        let language = offer.language;
        match language {
            Language::Go if self.project.dir.join("go.work").is_file() => {
                self.all_tests.contains(&language)
            }
            Language::Go | Language::Python => self.own_tests.contains(&language),
            Language::Jvm | Language::DotNet => self.all_tests.contains(&language),
            Language::JavaScript if javascript::finds_its_tests(&offer.command) => {
                self.all_tests.contains(&language)
            }
            _ => true,
        }
    }
}
