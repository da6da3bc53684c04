//! Git's arguments, which may be branches, commits, files or patterns.

use super::Walk;
use crate::call::Call;
use crate::danger::Danger;
use crate::unknown::UNKNOWN;

impl Walk<'_> {
    /// Checking out a file discards its changes; resetting to a commit moves the branch.
    pub(super) fn git_operands(&mut self, call: &Call) {
        let arguments = call.arguments("-b -B");
        let operands = arguments.operands.get(1..).unwrap_or_default();
        if call.is("git reset") {
            // With paths after it, the commit only says what to stage.
            if let [only] = operands
                && !only.eq_ignore_ascii_case("HEAD")
                && !call.is("git --")
                && !self.names_files(only)
            {
                self.flag(Danger::RewritesHistory);
            }
        } else if !arguments.has("-b -B")
            && operands.iter().any(|operand| operand.contains(UNKNOWN) || self.names_files(operand))
        {
            self.flag(Danger::Discards);
        }
    }

    fn names_files(&self, operand: &str) -> bool {
        let extension = operand.rsplit_once('.').map(|(_, extension)| extension);
        let mut here =
            self.state.folders.iter().map(|folder| self.resolver.locate(folder, operand));
        extension.is_some_and(|end| end != "x" && end.chars().all(char::is_alphabetic))
            || operand.contains('*')
            || operand.ends_with('/')
            || here.any(|target| self.resolver.is_file(&target) || self.resolver.is_folder(&target))
    }
}

/// The arguments that git searches for, and does not open.
pub fn patterns(call: &Call) -> Vec<&str> {
    let arguments = call.arguments("-S -G -e -f");
    if call.is("git grep !-e|-f") {
        arguments.operands.get(1).into_iter().copied().collect()
    } else if call.is("git grep|log") {
        arguments.values("-S -G -e")
    } else {
        Vec::new()
    }
}
