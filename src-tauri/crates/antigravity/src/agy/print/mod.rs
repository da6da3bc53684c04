//! One turn in print mode (`agy -p`), the same on every version.

mod arguments;
mod broken_text;
mod database;
mod event;
mod limits;
mod mode;
mod problems;
mod prompt;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use jiff::SignedDuration;
use perigee_base::process::{Lines, Tail, Tree, set_variables};
use perigee_base::{Code, Folders, Os, Problem, Result};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{Instant, sleep_until, timeout};

pub use self::arguments::{ensure_fits, ensure_usable, literal_args};
use self::database::DatabaseWatcher;
pub use self::event::{Ending, Event};
pub use self::limits::PERMISSION_TIME;
use self::limits::{EXIT_LIMIT, MAX_LINE_BYTES, POLL, START_LIMIT};
pub use self::mode::PrintMode;
pub use self::problems::{timed_out, unasked_permission};
pub use self::prompt::Prompt;
pub use self::reader::{Reader, permission_fix};
use super::{Agy, Backend, LAST_WORDS, Version};
use crate::wire::Tokens;

/// How long after a step has begun print mode may tell of it.
pub const STEP_LAG: SignedDuration = SignedDuration::from_secs(1);
const LOGIN_PROMPT: &str = "Authentication required. Please visit";

/// A running `agy -p`. Dropping it ends `agy` and all that it started.
pub struct PrintTurn {
    /// First, so that `agy` has gone before `watch` lets another start.
    tree: Option<Tree>,
    watch: Option<DatabaseWatcher>,
    reader: Reader,
    events: VecDeque<Event>,
    ending: Option<Ending>,
    stdin: Option<ChildStdin>,
    unsent: VecDeque<u8>,
    stdout: Option<Lines<ChildStdout>>,
    stderr: Tail<ChildStderr>,
    exit: Option<ExitStatus>,
    background: Duration,
    /// For the start, and later for the exit.
    deadline: Option<Instant>,
    next_poll: Instant,
}

impl PrintTurn {
    pub async fn start(
        agy: &Agy,
        version: &Version,
        folders: &Folders,
        prompt: Prompt,
    ) -> Result<Self> {
        ensure_usable(version, prompt.model.is_some())?;
        ensure_fits(version, Os::CURRENT, &prompt.text)?;
        let mut turn = Self {
            tree: None,
            watch: None,
            reader: Reader::new(agy, prompt.conversation.clone()),
            events: VecDeque::new(),
            ending: None,
            stdin: None,
            unsent: VecDeque::new(),
            stdout: None,
            stderr: Tail::new(None),
            exit: None,
            background: Duration::ZERO,
            deadline: None,
            next_poll: Instant::now(),
        };
        if Agy::backend(version) == Backend::Database {
            turn.watch = DatabaseWatcher::begin(folders, &prompt).await?;
            if turn.watch.is_none() {
                turn.ending = Some(Ending::Lost);
                return Ok(turn);
            }
        }
        let (arguments, input) = arguments::of(version, &prompt);
        let mut command = agy.command().await;
        set_variables(command.as_std_mut(), &prompt.env);
        command.args(arguments).current_dir(&prompt.dir);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let spawn = if input.is_some() { Tree::spawn_with_input } else { Tree::spawn };
        let mut tree = spawn(command).map_err(|e| not_started(agy, version, &prompt, &e))?;
        turn.stdin = tree.stdin();
        turn.unsent = input.unwrap_or_default().into_bytes().into();
        turn.stdout = tree.stdout().map(|pipe| Lines::new(pipe, MAX_LINE_BYTES));
        turn.stderr = Tail::new(tree.stderr());
        turn.tree = Some(tree);
        turn.deadline = Some(Instant::now() + START_LIMIT);
        Ok(turn)
    }

    /// How long `agy` may go on after its result with a tool that is still running.
    pub fn allow_background(&mut self, time: Duration) {
        self.background = time;
    }

    pub fn tokens(&self) -> Option<Tokens> {
        self.reader.tokens()
    }

    /// Whether the result has come while a tool was running.
    fn has_background_work(&self) -> bool {
        self.reader.has_result() && self.reader.has_running_tool()
    }

    /// Waits for the next event. Safe to cancel. [`Event::Ended`] comes last, once `agy` has gone,
    /// and then again and again. A turn that has begun may be silent for any time: the caller
    /// decides when that is a hang.
    pub async fn next(&mut self) -> Event {
        loop {
            if let Some(event) = self.events.pop_front() {
                return event;
            }
            match &self.ending {
                Some(ending) => return Event::Ended(ending.clone()),
                None => self.advance().await,
            }
        }
    }

    async fn advance(&mut self) {
        // A conversation that goes on is confirmed first, so that no prompt goes to another.
        let sends = !self.unsent.is_empty() && self.reader.may_send();
        let unsent = self.unsent.as_slices().0;
        let (running, watching) = (self.exit.is_none(), self.watch.is_some());
        let mut is_late = false;
        tokio::select! {
            line = or_never(self.stdout.as_mut().map(Lines::next)) => match line {
                Some(line) => self.take(&line),
                None => self.stdout = None,
            },
            () = self.stderr.read(), if self.stderr.is_open() => {}
            sent = or_never(self.stdin.as_mut().map(|it| it.write(unsent))), if sends => {
                self.unsent.drain(..sent.unwrap_or(self.unsent.len()));
            }
            exit = or_never(self.tree.as_mut().map(Tree::wait)), if running => {
                self.exit = Some(exit.unwrap_or_default());
                self.deadline = Some(Instant::now() + LAST_WORDS);
            }
            () = sleep_until(self.next_poll), if watching => self.poll(),
            () = or_never(self.deadline.map(sleep_until)) => is_late = true,
        }

        let has_gone = self.exit.is_some() && self.stdout.is_none() && !self.stderr.is_open();
        if is_late {
            self.drain().await;
        }
        if has_gone
            || is_late
            || self.reader.is_lost()
            || self.is_logging_in()
            || self.was_refused()
        {
            self.end();
        } else if self.reader.has_result() && self.exit.is_none() {
            self.stdin = None;
            let extra = if self.has_background_work() { self.background } else { Duration::ZERO };
            let limit = Instant::now() + EXIT_LIMIT + extra;
            self.deadline = Some(self.deadline.map_or(limit, |earlier| earlier.min(limit)));
        } else if self.reader.has_begun() && self.exit.is_none() && self.tree.is_some() {
            self.deadline = None;
        }
    }

    /// Ends `agy` and reads what is left in its pipe, since the caller may have been slow to ask.
    async fn drain(&mut self) {
        self.tree = None;
        while let Ok(Some(line)) =
            timeout(POLL, or_never(self.stdout.as_mut().map(Lines::next))).await
        {
            self.take(&line);
        }
    }

    fn take(&mut self, line: &str) {
        match self.watch {
            Some(_) => self.reader.plain(line),
            None => self.events.extend(self.reader.line(line)),
        }
    }

    fn poll(&mut self) {
        self.next_poll = Instant::now() + POLL;
        if let Some(watch) = &mut self.watch {
            self.events.extend(watch.poll(&mut self.reader));
        }
    }

    /// It would wait a minute for a browser.
    fn is_logging_in(&self) -> bool {
        !self.reader.has_begun()
            && (self.stderr.text().contains(LOGIN_PROMPT) || self.reader.printed(LOGIN_PROMPT))
    }

    /// Whether it has reported a suspension at its start, after which it may wait for a login.
    fn was_refused(&self) -> bool {
        !self.reader.has_begun() && self.reader.reports_suspension(&self.stderr.text())
    }

    fn end(&mut self) {
        self.tree = None;
        self.poll();
        self.watch = None;
        self.events.extend(self.reader.held_text());
        let ending = if self.is_logging_in() && !self.was_refused() {
            Ending::Failed(super::signed_out())
        } else {
            self.reader.ending(&self.stderr.text(), self.exit)
        };
        if ending == Ending::Answered {
            self.events.extend(self.reader.unstreamed_answer());
        }
        tracing::info!(tokens = ?self.reader.tokens(), ?ending, "agy's turn ended");
        self.ending = Some(ending);
    }
}

async fn or_never<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
}

fn not_started(agy: &Agy, version: &Version, prompt: &Prompt, error: &io::Error) -> Problem {
    match error.kind() {
        // Windows calls it a name that is too long.
        ErrorKind::ArgumentListTooLong | ErrorKind::InvalidFilename => {
            arguments::too_long_for_command_line(version, &prompt.text)
        }
        _ if !prompt.dir.is_dir() => Problem::new(
            Code::FolderNotFound,
            format!("The folder {} does not exist.", prompt.dir.display()),
            "Choose an existing folder.",
        ),
        _ => agy.failed(&format!("could not be started: {error}")),
    }
}
