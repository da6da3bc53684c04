//! Makes sure, before any prompt, that an ACP agent works on what the user has chosen or agreed to.

use perigee_antigravity::account_risk::{WayIn, is_antigravity};
use perigee_base::Result;
use serde_json::Value;

use super::{Program, Setting};
use crate::process::Process;
use crate::rpc::problem;

/// Refuses a command that has turned out to be Antigravity, unless the user has accepted that risk.
/// `introduction` is the agent's answer to `initialize`.
pub(super) fn ensure_risk_accepted(setting: &Setting, introduction: &Value) -> Result<()> {
    match &setting.program {
        Program::Command(line)
            if !setting.is_account_risk_accepted && is_antigravity(line, introduction) =>
        {
            Err(WayIn::Headless.problem())
        }
        _ => Ok(()),
    }
}

/// Tells the agent to use the key or Cloud for the session that is opened next.
pub(super) async fn authenticate(
    agent: &Process,
    setting: &Setting,
    introduction: &Value,
) -> Result<()> {
    let credentials = &setting.credentials;
    if let Some(parameters) = credentials.authentication(introduction)? {
        let signed_in = agent.call("authenticate", parameters).await;
        signed_in.map_err(|fault| credentials.refused(&problem(fault).message))?;
    }
    Ok(())
}
