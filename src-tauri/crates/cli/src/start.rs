//! `loop start` and `loop again`: making a new run.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use perigee_core::runs::{
    AgentKind, IfPassing, MAX_ITERATIONS, NamedCheck, RunRequest, SignIn, Until, parse_seconds,
};
use perigee_core::{Code, Perigee, Result};

use crate::account_risk::Agreement;
use crate::amounts::{dollars, percentage};
use crate::ide::{Port, pick_window};
use crate::output::Output;
use crate::{resume, terminal};

#[derive(Args)]
pub struct Start {
    /// What the agent should do
    #[arg(required_unless_present = "tasks")]
    task: Option<String>,
    /// A Markdown checklist or a prd.json, to work through task by task
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// The project's folder
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// What ends the run [default: tests, or the --check command]
    #[arg(long, ignore_case = true)]
    until: Option<Condition>,
    /// A command that must succeed; can be repeated [default: those of perigee.toml, else the tests]
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// The iteration limit, from 1 to 100, for each task [default: 10, or as in the settings]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_ITERATIONS)))]
    max_iterations: Option<u32>,
    /// What to do if the check passes before the first prompt [default: ask at a terminal, else go-on]
    #[arg(long, ignore_case = true)]
    if_passing: Option<Passing>,
    /// Leave the run going in the background
    #[arg(long)]
    detach: bool,

    /// Which agent to use [default: the IDE or the app if one is installed, else agy]
    #[arg(long, ignore_case = true, help_heading = "Agent")]
    agent: Option<Agent>,
    /// How agy signs in [default: account, or as in the settings]
    #[arg(long, value_name = "WAY", ignore_case = true, help_heading = "Agent")]
    sign_in: Option<SignInChoice>,
    #[command(flatten)]
    agreement: Agreement,
    /// The command that starts any ACP agent, in place of --agent
    #[arg(long, value_name = "CMD", conflicts_with = "agent", help_heading = "Agent")]
    agent_command: Option<String>,
    /// The model for a headless run. In the IDE it only selects which quota to watch
    #[arg(long, help_heading = "Agent")]
    model: Option<String>,
    #[command(flatten)]
    port: Port,
    /// The window's id or title, if Perigee cannot find the project's window
    #[arg(long, value_name = "ID", help_heading = "Agent")]
    window: Option<String>,

    /// Wait for the reset when this percentage of quota is left [default: as in the settings]
    #[arg(long, value_name = "PERCENT", value_parser = percentage, help_heading = "Budget")]
    reserve: Option<f64>,
    /// The longest wait for a reset, such as 90m [default: 8h, or as in the settings]
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, help_heading = "Budget")]
    max_wait: Option<u64>,
    /// The model that a headless run switches to when quota runs out, instead of waiting
    #[arg(long, value_name = "MODEL", help_heading = "Budget")]
    fallback_model: Option<String>,
    /// Stop after this long, such as 6h
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, help_heading = "Budget")]
    max_time: Option<u64>,
    /// Stop after this many tokens
    #[arg(long, value_name = "N", help_heading = "Budget")]
    max_tokens: Option<u64>,
    /// With an API key or Cloud, stop at this many US dollars [default: 10, or as in the settings]
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Budget")]
    max_cost: Option<f64>,

    /// A path or pattern that the agent must not change; can be repeated
    #[arg(long, value_name = "PATTERN", help_heading = "Files")]
    protect: Vec<String>,
    /// Let the agent change or delete existing tests, when that is the task
    #[arg(long, help_heading = "Files")]
    allow_test_changes: bool,
    /// Work in a separate git worktree, and commit the result to a new branch
    #[arg(long, help_heading = "Files")]
    worktree: bool,
    /// A command that prepares the worktree, such as 'npm ci'
    #[arg(long, value_name = "CMD", requires = "worktree", help_heading = "Files")]
    setup: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Agent {
    Ide,
    Agy,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SignInChoice {
    /// Your Google sign-in. Google may suspend an account that loops run on
    Account,
    /// A Gemini API key, from GEMINI_API_KEY or the setting loop.api_key_command
    ApiKey,
    /// Google Cloud's Application Default Credentials
    Cloud,
}

impl From<SignInChoice> for SignIn {
    fn from(choice: SignInChoice) -> Self {
        match choice {
            SignInChoice::Account => Self::Account,
            SignInChoice::ApiKey => Self::ApiKey,
            SignInChoice::Cloud => Self::Cloud,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Condition {
    Tests,
    Build,
    Done,
    /// The agent says DONE, and there are no new test failures
    NoNewFailures,
}

#[derive(Clone, Copy, ValueEnum)]
enum Passing {
    Ask,
    GoOn,
    Stop,
}

pub async fn start(perigee: &Perigee, start: Start, output: Output) -> Result<ExitCode> {
    let until = match start.until {
        None if !start.check.is_empty() => Until::Custom,
        None | Some(Condition::Tests) => Until::Tests,
        Some(Condition::Build) => Until::Build,
        Some(Condition::Done) => Until::Done,
        Some(Condition::NoNewFailures) => Until::NoNewFailures,
    };
    let if_passing = match start.if_passing {
        None if terminal::is_interactive() && !start.detach => IfPassing::Ask,
        None | Some(Passing::GoOn) => IfPassing::GoOn,
        Some(Passing::Ask) => IfPassing::Ask,
        Some(Passing::Stop) => IfPassing::Stop,
    };
    let Start { port: Port { port }, detach, agreement, .. } = start;
    let mut request = RunRequest {
        task: start.task.unwrap_or_default(),
        dir: start.dir,
        until,
        checks: named_checks(start.check),
        max_iterations: start.max_iterations,
        port,
        window: start.window,
        if_passing,
        agent: AgentKind::default(),
        sign_in: start.sign_in.map(SignIn::from),
        model: start.model,
        fallback_model: start.fallback_model,
        tasks: start.tasks,
        reserve: start.reserve,
        max_wait_seconds: start.max_wait,
        max_seconds: start.max_time,
        max_tokens: start.max_tokens,
        max_cost: start.max_cost,
        protect: start.protect,
        allow_test_changes: start.allow_test_changes,
        worktree: start.worktree,
        setup: start.setup,
    };
    request.agent = match (start.agent_command, start.agent) {
        (Some(line), _) => AgentKind::Command(line),
        (None, Some(Agent::Agy)) => AgentKind::Agy,
        (None, Some(Agent::Ide)) => AgentKind::Ide,
        (None, None) => perigee.usual_agent(&request).await?,
    };
    create_and_run(perigee, request, &agreement, detach, output).await
}

/// Starts a new run with what the user asked of an earlier one.
pub async fn again(
    perigee: &Perigee,
    id: &str,
    agreement: &Agreement,
    detach: bool,
    output: Output,
) -> Result<ExitCode> {
    let mut request = perigee.request_of(id).await?;
    if request.if_passing == IfPassing::Ask && (detach || !terminal::is_interactive()) {
        request.if_passing = IfPassing::GoOn;
    }
    create_and_run(perigee, request, agreement, detach, output).await
}

/// The checks of `--check`. `None` if it was not given.
pub fn named_checks(commands: Vec<String>) -> Option<Vec<NamedCheck>> {
    (!commands.is_empty()).then(|| commands.into_iter().map(NamedCheck::from).collect())
}

async fn create_and_run(
    perigee: &Perigee,
    request: RunRequest,
    agreement: &Agreement,
    detach: bool,
    output: Output,
) -> Result<ExitCode> {
    let create = async || perigee.create_run(request.clone()).await;
    let run = match agreement.around(perigee, output, create).await {
        Err(problem) if problem.code == Code::AmbiguousWindow && terminal::is_interactive() => {
            output.progress(&problem.message);
            let window = Some(pick_window(perigee, request.port, output).await?.ok_or(problem)?);
            perigee.create_run(RunRequest { window, ..request }).await?
        }
        created => created?,
    };
    for line in perigee.taken_from_project(&run.id)? {
        output.progress(&line);
    }
    if let Some(count @ 1..) = perigee_core::runs::uncommitted(&run.dir).await {
        let paths = if count == 1 { "path" } else { "paths" };
        let fate = match run.branch {
            Some(_) => "will not be in the run's worktree",
            None => "will be mixed with the agent's changes",
        };
        output.progress(&format!("warning: {count} uncommitted {paths} {fate}."));
    }
    output.warnings(&run.warnings);
    if let Some(typical) = perigee.typical_cost(&run.dir)? {
        output.progress(&typical.sentence);
    }
    resume::go_on(perigee, &run.id, detach, output).await
}
