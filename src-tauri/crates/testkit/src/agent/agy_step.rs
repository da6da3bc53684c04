//! What a step can do that only the stand-in `agy` takes.

#[derive(Clone)]
pub(crate) enum AgyStep {
    Chunk(String),
    Run { command: String, asks: bool },
    Daemon(String),
    StartSubagent,
    SubagentAsks(String),
    Image(String),
    Error(String),
    Escape,
    TimeOut,
    Reply,
    Raw { stdout: String, stderr: String },
    Exit(u8),
}
