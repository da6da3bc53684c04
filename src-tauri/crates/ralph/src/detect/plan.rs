//! Joins the commands of a project's parts into one, and says what that leaves out.

use perigee_base::Os;
use perigee_base::words::listed;

use super::SuggestionKind;
use super::language::Language;
use super::parts::{Part, Parts};
use super::project::{OWN_TOOL, Offer};
use super::reach::{Reach, Scope};

/// cmd takes a line of 8191 characters, and the agent is told the command in each prompt.
const MAX_COMMAND_CHARS: usize = 7000;

/// A command of the part at this place.
#[derive(Clone)]
struct Step {
    part: usize,
    offer: Offer,
}

/// How a project is tested or built.
#[derive(Default)]
pub struct Plan {
    steps: Vec<Step>,
    /// Below a task runner's target, which may or may not run them.
    unsure: Vec<Step>,
    /// Without a sign of tests.
    idle: Vec<Step>,
    side_targets: Vec<Step>,
    cannot_start: Vec<Step>,
    excluded: Vec<Step>,
    too_many: Vec<Step>,
}

impl Plan {
    pub fn of(parts: &mut Parts, kind: SuggestionKind) -> Self {
        let mut plan = Self::default();
        let mut scopes: Vec<Vec<Scope>> = Vec::new();
        for at in 0..parts.all.len() {
            let offers = contenders(&parts.all[at], kind);
            for offer in &offers {
                let part = &parts.all[at];
                let step = Step { part: at, offer: offer.clone() };
                match reach_into(part, offer, &parts.all, &scopes) {
                    Reach::Covers => {}
                    _ if !part.has_work_for(offer) => plan.idle.push(step),
                    _ if is_side_target(part, offer, &scopes) => plan.side_targets.push(step),
                    Reach::Excludes => plan.excluded.push(step),
                    Reach::Unknown => plan.unsure.push(step),
                    Reach::Misses => plan.steps.push(step),
                }
            }
            let has_inner = parts.all.iter().any(|other| other.outer.first() == Some(&at));
            let outer_offers = if has_inner { &offers[..] } else { &[] };
            scopes.push(
                outer_offers.iter().map(|offer| Scope::of(&mut parts.all[at], offer)).collect(),
            );
        }
        if plan.steps.is_empty() {
            plan.take_idle_steps(parts);
        }
        plan.leave_out_what_cannot_start(parts);
        let mut length = 0;
        let is_too_much = |step: &mut Step| {
            length += in_its_folder(step, parts).len() + " || failed=$?; ".len();
            length > MAX_COMMAND_CHARS
        };
        plan.too_many = plan.steps.extract_if(.., is_too_much).collect();
        plan
    }

    /// Where no part has tests yet, they may be what the agent is to write.
    fn take_idle_steps(&mut self, parts: &Parts) {
        let at_top = || self.idle.iter().filter(|step| step.part == 0);
        let is_good =
            |step: &&Step| step.offer.priority == OWN_TOOL && parts.all[0].can_start(&step.offer);
        match at_top().find(is_good).or(at_top().next()).cloned() {
            Some(step) => {
                self.idle.retain(|other| other.part != 0);
                self.steps.push(step);
            }
            None => {
                self.steps =
                    self.idle.extract_if(.., |step| step.offer.priority == OWN_TOOL).collect();
            }
        }
    }

    /// A command at the top gives way only to another at the top.
    fn leave_out_what_cannot_start(&mut self, parts: &Parts) {
        let can_start = |step: &Step| parts.all[step.part].can_start(&step.offer);
        if !self.steps.iter().any(can_start) {
            return;
        }
        let top_starts = self.steps.iter().any(|step| step.part == 0 && can_start(step));
        let is_left_out = |step: &mut Step| !can_start(step) && (step.part != 0 || top_starts);
        self.cannot_start = self.steps.extract_if(.., is_left_out).collect();
    }

    pub fn command(&self, parts: &Parts) -> Option<String> {
        joined(&self.steps, parts)
    }

    /// The command with those of the parts that a task runner's target may leave out.
    pub fn wider_command(&self, parts: &Parts) -> Option<String> {
        let command = joined(&[&self.steps[..], &self.unsure].concat(), parts)?;
        (!self.unsure.is_empty() && command.len() <= MAX_COMMAND_CHARS).then_some(command)
    }

    /// The places of the parts whose own warnings matter.
    pub fn parts_at_stake(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().chain(&self.idle).map(|step| step.part)
    }

    /// Sentences that name what the command leaves out. `job` is "test" or "build".
    pub fn warnings(&self, parts: &Parts, job: &str) -> Vec<String> {
        let name = |step: &Step| label(&parts.all[step.part].path, step.offer.language);
        let names = |steps: &[Step]| steps.iter().map(name).collect::<Vec<_>>();
        let missing =
            |step: &Step| parts.all[step.part].project.missing_program(&step.offer.command);
        let mut warnings = Vec::new();
        let mut warn = |verb: &str, names: Vec<String>, reason: &str| {
            if !names.is_empty() {
                let names = listed(names.iter().map(String::as_str), names.len());
                warnings.push(format!("The {job} command {verb} {names}{reason}."));
            }
        };

        let mut programs: Vec<String> = self.steps.iter().filter_map(missing).collect();
        programs.sort();
        programs.dedup();
        warn("cannot start here without", programs, " on the PATH");
        let mut programs: Vec<String> = self.cannot_start.iter().filter_map(missing).collect();
        programs.sort();
        programs.dedup();
        for program in programs {
            let needing =
                self.cannot_start.iter().filter(|step| missing(step).as_ref() == Some(&program));
            warn(
                "leaves out",
                needing.map(name).collect(),
                &format!(", as {program} is not on the PATH"),
            );
        }
        warn("leaves out", names(&self.excluded), ", which the workspace does not run");
        warn("leaves out", names(&self.too_many), ", as one command cannot hold them all");
        if job == "test" {
            warn("is the project's own target, and may leave out", names(&self.unsure), "");
            warn("leaves out the test target in", names(&self.side_targets), "");
            let idle = self.idle.iter().filter(|step| step.offer.priority == OWN_TOOL);
            warn("leaves out", idle.map(name).collect(), ", where no tests were found");
            warn(
                "may leave out the test files in",
                self.unclaimed(parts),
                ", which belong to no package that Perigee found",
            );
        }
        warnings
    }

    /// The outermost folders with test files that no command is for.
    fn unclaimed(&self, parts: &Parts) -> Vec<String> {
        let general = self.steps.iter().filter(|step| step.offer.language.is_general());
        let mut served: Vec<(&str, Option<Language>)> =
            general.map(|step| (parts.all[step.part].path.as_str(), None)).collect();
        let mut labels = Vec::new();
        for (path, language) in &parts.unclaimed {
            let serves = |(outer, own): &(&str, Option<Language>)| {
                std::path::Path::new(path).starts_with(outer)
                    && own.is_none_or(|own| own == *language)
            };
            if !served.iter().any(serves) {
                // One name for each folder at the top keeps the list short.
                let folder = path.split('/').next().unwrap_or_default();
                served.push((folder, Some(*language)));
                labels.push(label(folder, *language));
            }
        }
        labels
    }
}

/// The commands that a part may contribute: one for each language, or a single general one.
fn contenders(part: &Part, kind: SuggestionKind) -> Vec<Offer> {
    let best = part.best_by_language(kind);
    let is_best_general = best.first().is_some_and(|first| first.language.is_general());
    let (general, own): (Vec<Offer>, Vec<Offer>) =
        best.into_iter().partition(|offer| offer.language.is_general());
    let can_start = |offer: &&Offer| part.can_start(offer);
    let stand_in = general.iter().find(can_start);
    if is_best_general {
        return stand_in.or(general.first()).cloned().into_iter().collect();
    }
    match stand_in {
        Some(stand_in) if !own.iter().any(|offer| can_start(&offer)) => vec![stand_in.clone()],
        _ => own,
    }
}

/// Whether this is a task runner's target beside the project's real work, such as a `Makefile`
/// that makes certificates. Only a part that stands alone and has tests is taken at its word.
fn is_side_target(part: &Part, offer: &Offer, scopes: &[Vec<Scope>]) -> bool {
    let stands_alone = part.outer.iter().all(|outer| scopes[*outer].is_empty());
    offer.language == Language::Unknown
        && !part.path.is_empty()
        && !(stands_alone && part.has_test_command(Language::Unknown))
}

/// The best that the commands of the parts around `part` do for it.
fn reach_into(part: &Part, offer: &Offer, all: &[Part], scopes: &[Vec<Scope>]) -> Reach {
    let mut reaches = Vec::new();
    for &outer in &part.outer {
        let path = part.path[all[outer].path.len()..].trim_start_matches('/');
        reaches.extend(scopes[outer].iter().map(|scope| scope.reach(path, offer)));
    }
    let order = [Reach::Covers, Reach::Excludes, Reach::Unknown];
    order.into_iter().find(|reach| reaches.contains(reach)).unwrap_or(Reach::Misses)
}

fn label(path: &str, language: Language) -> String {
    format!("{} ({})", if path.is_empty() { "the top folder" } else { path }, language.name())
}

/// In `sh` every part is tested even after one has failed, so that a run sees all the failures.
fn joined(steps: &[Step], parts: &Parts) -> Option<String> {
    let first = steps.first()?;
    let commands: Vec<String> = steps.iter().map(|step| in_its_folder(step, parts)).collect();
    let stops_at_failure =
        first.offer.kind != SuggestionKind::Test || parts.all[0].project.os == Os::Windows;
    if commands.len() == 1 || stops_at_failure {
        return Some(commands.join(" && "));
    }
    let each: String = commands.iter().map(|command| format!("{command} || failed=$?; ")).collect();
    Some(format!("(failed=0; {each}exit $failed)"))
}

fn in_its_folder(Step { part, offer }: &Step, parts: &Parts) -> String {
    let Part { path, project, .. } = &parts.all[*part];
    if path.is_empty() {
        offer.command.clone()
    } else if project.os == Os::Windows {
        format!("pushd {} && {} && popd", project.program(&project.quote_file(path)), offer.command)
    } else {
        format!("(cd {} && {})", project.quote_file(path), offer.command)
    }
}
