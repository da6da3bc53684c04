//! Judges the tool calls that a hook is told of.

use globset::GlobSet;
use perigee_antigravity::Request;
use perigee_antigravity::hooks::{AgyDenyRule, HookToolCall, ToolEffect};

use super::agy_rules::AgyRules;
use super::danger::Danger;
use super::protection::Protection;
use super::rules::RuleSet;
use super::verdict::allow;
use super::{AgentLocation, Decision, Policy, Verdict, conclude, walk};

impl Policy {
    /// Also denies changes to these paths, which are from the project's folder.
    pub fn protecting(self, paths: GlobSet) -> Self {
        let mut rules = self.rules().clone();
        rules.protection = Some(Protection(paths));
        Self::with_rules(self.level, rules)
    }

    /// Decides a tool call. `folder` is where a command runs unless the call names another.
    pub fn judge_tool(
        &self,
        call: &HookToolCall,
        folder: Option<&str>,
        location: &AgentLocation,
    ) -> Verdict {
        let command = |command: String, named: Option<String>| {
            let folder = named.or(folder.map(str::to_owned));
            self.judge(&Request::Command { command, folder }, location)
        };
        let file = |path: String, write| self.judge(&Request::File { path, write }, location);
        match call.effect() {
            ToolEffect::Command { line, folder } => command(line, folder),
            ToolEffect::TypedInput(text) => typed_input(&text, |line| command(line, None)),
            ToolEffect::Workflow(script) => {
                let inline = format!("python3 -c '{}'", script.replace('\'', r"'\''"));
                denial_or(Danger::RunsWorkflow, &call.name, [command(inline, None)])
            }
            ToolEffect::Write(path) | ToolEffect::Edit(path) => file(path, true),
            ToolEffect::Read(path) => file(path, false),
            ToolEffect::Fetch(url) => self.judge(&Request::Url { url }, location),
            ToolEffect::Mcp(tool) if tool.contains('/') => {
                self.judge(&Request::Mcp { tool }, location)
            }
            ToolEffect::Mcp(name) => {
                conclude(&call.name, self.rules().joined_mcp(&name), Err(Danger::McpTool))
            }
            ToolEffect::StartSubagent | ToolEffect::Message { .. } | ToolEffect::Nothing => {
                allow(&call.name, "changes nothing by itself")
            }
            ToolEffect::Unknown => {
                let writes = call.possible_paths().into_iter().map(|path| file(path, true));
                denial_or(Danger::UnknownRequest, &call.name, writes)
            }
        }
    }

    /// The denial of a tool call by one of the user's deny rules in agy, if any matches.
    pub fn denial_by_agy(
        rules: Vec<AgyDenyRule>,
        call: &HookToolCall,
        folder: Option<&str>,
        location: &AgentLocation,
    ) -> Option<Verdict> {
        if rules.is_empty() {
            return None;
        }
        let mut only_agys = RuleSet::default();
        only_agys.agy = AgyRules::new(rules, call.leaves_sandbox());
        let policy = Self::with_rules(Default::default(), only_agys);
        // A pattern may be meant for the whole line, which may also be too long to be parsed.
        if let ToolEffect::Command { line, .. } = call.effect()
            && let Some(rule) = policy.rules().agy.whole_line(&line)
        {
            return Some(Danger::DenyRule(rule.to_owned()).verdict(&line));
        }
        let verdict = policy.judge_tool(call, folder, location);
        (verdict.decision == Decision::Deny).then_some(verdict)
    }
}

/// Judges text that is typed into a running program, which may be a shell or a database's client.
fn typed_input(text: &str, as_command: impl Fn(String) -> Verdict) -> Verdict {
    const INTERRUPT_OR_END: [char; 2] = ['\u{3}', '\u{4}'];
    let line = text.replace("\r\n", "\n").replace('\r', "\n").replace(INTERRUPT_OR_END, "\n");
    if line.trim().is_empty() {
        return allow("Enter, Ctrl+C or Ctrl+D", "is not a command");
    }
    let verdict = as_command(line);
    if verdict.decision == Decision::Allow && walk::destroys_rows(text) {
        return Danger::DestroysData.verdict(text);
    }
    verdict
}

/// The first denial among `verdicts`, or else a question for `danger`.
fn denial_or(danger: Danger, tool: &str, verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let denial = verdicts.into_iter().find(|verdict| verdict.decision == Decision::Deny);
    denial.unwrap_or_else(|| danger.verdict(tool))
}
