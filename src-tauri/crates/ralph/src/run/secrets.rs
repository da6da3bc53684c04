//! Keeps secrets out of what a run shows. Its spec alone has the task and the commands as they were
//! typed, because the agent and the shell need them so.

use perigee_base::redact::{self, KnownValues};

use super::{AgentKind, AgentSpec, Iteration, Run, RunSpec, RunSummary};
use crate::check::CheckResult;
use crate::proof::Finding;

impl RunSpec {
    /// Has this process mask the secrets of the project and of the run's own texts from now on.
    /// Those in the texts are also noted here, for a process with other variables or `.env` files.
    pub fn learn_secrets(&mut self) {
        redact::remember_project(self.project());
        if self.dir != self.project() {
            redact::remember_project(&self.dir);
        }
        let texts = self.typed_texts();
        let found: Vec<String> = texts.into_iter().flat_map(redact::secret_values_in).collect();
        self.secrets.extend(found);
        for secret in &self.secrets {
            redact::remember(secret);
        }
    }

    fn typed_texts(&self) -> Vec<&str> {
        let mut texts = vec![self.task.as_str()];
        texts.extend(self.checks.iter().map(|check| check.run.as_str()));
        texts.extend(self.project_file.as_ref().and_then(|file| file.instructions.as_deref()));
        if let AgentSpec::Command(line) = &self.agent {
            texts.push(line);
        }
        texts.extend(
            self.own_worktree.as_ref().and_then(|own_worktree| own_worktree.setup.as_deref()),
        );
        for task in self.tasks() {
            texts.push(&task.text);
            texts.extend(task.check.as_deref());
        }
        texts
    }

    pub(super) fn known_secrets(&self) -> KnownValues {
        let mut known = KnownValues::default();
        for secret in &self.secrets {
            known.add(secret);
        }
        known
    }
}

impl RunSummary {
    pub(super) fn mask_secrets(&mut self, known: &KnownValues) {
        let mut texts = vec![&mut self.task, &mut self.activity];
        texts.extend(&mut self.check);
        texts.extend(self.checks.iter_mut().map(|check| &mut check.run));
        texts.extend(&mut self.warnings);
        if let AgentKind::Command(line) = &mut self.agent {
            texts.push(line);
        }
        if let Some(problem) = &mut self.problem {
            texts.extend([&mut problem.message, &mut problem.fix]);
        }
        for text in texts {
            *text = redact::secrets_with(text, known);
        }
    }
}

impl Run {
    /// Masks its stored texts once more. A `.env` file may have gained a value since they were
    /// written, or an older Perigee may have written them.
    pub fn mask_secrets(&mut self) {
        let mut texts = vec![&mut self.window];
        let first_checks = self.first_check.iter_mut().chain(&mut self.first_checks);
        texts.extend(first_checks.flat_map(texts_of_check));
        texts.extend(self.rechecks.iter_mut().flat_map(texts_of_check));
        texts.extend(self.history.iter_mut().flat_map(texts_of_iteration));
        texts.extend(self.notes.iter_mut().map(|note| &mut note.text));
        texts.extend(self.findings.iter_mut().flatten().flat_map(texts_of_finding));
        for approval in &mut self.approvals {
            texts.extend([&mut approval.window, &mut approval.subject, &mut approval.reason]);
        }
        for text in texts {
            *text = redact::secrets(text);
        }
    }
}

fn texts_of_check(check: &mut CheckResult) -> Vec<&mut String> {
    let mut texts = vec![&mut check.command, &mut check.output];
    if let Some(progress) = check.tests.as_mut().and_then(|tests| tests.progress.as_mut()) {
        texts.extend(progress.new_failures.iter_mut().chain(&mut progress.missing_tests));
    }
    texts
}

fn texts_of_finding(finding: &mut Finding) -> Vec<&mut String> {
    let tests = finding.tests.iter_mut().flat_map(|it| [&mut it.name, &mut it.old, &mut it.new]);
    tests.chain([&mut finding.what]).collect()
}

fn texts_of_iteration(iteration: &mut Iteration) -> Vec<&mut String> {
    let mut texts = vec![&mut iteration.prompt];
    texts.extend(&mut iteration.task);
    texts.extend(&mut iteration.answer);
    texts.extend(&mut iteration.note);
    texts.extend(iteration.check.iter_mut().chain(&mut iteration.checks).flat_map(texts_of_check));
    if let Some(work) = &mut iteration.work {
        texts.extend(work.findings.iter_mut().flat_map(texts_of_finding));
        texts.extend(work.original_check.iter_mut().flat_map(texts_of_check));
    }
    texts
}
