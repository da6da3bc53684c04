//! Google's real agent engine, with a scripted model on loopback, through `real_engine.py`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tokio::io::AsyncBufReadExt;

use crate::window::state::{Item, fresh_number};
use crate::{Sandbox, processes};

/// The scripted model, which runs until this is dropped. The engine starts anew for each message,
/// and continues the panel's conversation. It really makes the script's edits and runs its commands.
pub struct Engine {
    model: Child,
    runner: EngineRunner,
}

#[derive(Clone)]
pub(crate) struct EngineRunner {
    python: PathBuf,
    tool: PathBuf,
    folder: PathBuf,
    environment: Vec<(&'static str, PathBuf)>,
    base_url: String,
}

impl Engine {
    /// Starts the scripted model. `python` has `google-antigravity==0.1.22`, and `tool` is
    /// `real_engine.py`, whose `--help` describes `script`: a list with one reply for each model
    /// request, in which `${WORKSPACE}` stands for `project`.
    pub fn start(
        sandbox: &Sandbox,
        python: &Path,
        tool: &Path,
        project: &Path,
        script: &Value,
    ) -> Self {
        let folder = sandbox.root().join(format!("engine-{}", fresh_number()));
        fs::create_dir(&folder).expect("a folder for the engine");
        fs::write(folder.join("script.json"), script.to_string()).expect("the model's script");
        let absolute = |file| path::absolute(file).expect("a path that is not empty");
        let runner = EngineRunner {
            python: absolute(python),
            tool: absolute(tool),
            folder,
            environment: sandbox.environment(),
            base_url: String::new(),
        };
        let mut model = runner.command("model", project);
        let model = model.args(["--log", "requests.jsonl", "script.json"]).spawn();
        let model = model.unwrap_or_else(|error| panic!("{}: {error}", python.display()));
        let mut engine = Self { model, runner };
        let output = BufReader::new(engine.model.stdout.take().expect("the model's output"));
        let listening = output.lines().next().and_then(|line| parse(&line.ok()?));
        let listening = listening
            .unwrap_or_else(|| panic!("the model did not start: {}", engine.runner.errors()));
        engine.runner.base_url = text(&listening["base_url"]);
        engine
    }

    /// Where the scripted model listens.
    pub fn base_url(&self) -> &str {
        &self.runner.base_url
    }

    /// What the engine has asked of the model so far. The Gemini request is in `body`.
    pub fn requests(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.runner.folder.join("requests.jsonl"));
        log.unwrap_or_default().lines().map_while(parse).collect()
    }

    pub(super) fn runner(&self) -> EngineRunner {
        self.runner.clone()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        processes::end_tree(&mut self.model);
    }
}

impl EngineRunner {
    /// Runs the engine on one message. `show` gets each of the model's steps again and again, whole
    /// as far as it has got.
    pub(crate) async fn stream(
        &self,
        project: &Path,
        saves: &Path,
        conversation: &str,
        message: &str,
        mut show: impl FnMut(&Value, Vec<Item>),
    ) -> Result<(), String> {
        let mut run = tokio::process::Command::from(self.command("run", project));
        run.args(["--base-url", &self.base_url, "--conversation", conversation]);
        run.arg("--save-dir").arg(saves).args(["--home", "home", "--", message]);
        let mut run = run.kill_on_drop(true).spawn().map_err(|error| error.to_string())?;
        let mut lines = tokio::io::BufReader::new(run.stdout.take().ok_or("no output")?).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let Some(event) = parse(&line) else { continue };
            match event["event"].as_str() {
                Some("done") => return run.wait().await.map(drop).map_err(|e| e.to_string()),
                Some("error") => return Err(text(&event["message"])),
                Some("step") if event["source"] == "MODEL" => show(&event, items_of(&event)),
                _ => {}
            }
        }
        Err(self.errors())
    }

    fn command(&self, action: &str, project: &Path) -> Command {
        let log = File::options().create(true).append(true).open(self.folder.join("stderr.log"));
        let mut command = Command::new(&self.python);
        command.arg(&self.tool).args([action, "--workspace"]).arg(project);
        command
            .envs(self.environment.clone())
            .env("TMPDIR", &self.folder)
            .current_dir(&self.folder);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log.expect("the engine's log"));
        command
    }

    fn errors(&self) -> String {
        fs::read_to_string(self.folder.join("stderr.log")).unwrap_or_default()
    }
}

fn items_of(step: &Value) -> Vec<Item> {
    let mut items = Vec::new();
    if step["thinking"].is_string() {
        items.push(Item::Thinking { text: text(&step["thinking"]) });
    }
    if step["type"] == "TEXT_RESPONSE" && step["content"].is_string() {
        items.push(Item::Answer { text: text(&step["content"]) });
    }
    for call in step["tool_calls"].as_array().into_iter().flatten() {
        let arguments = &call["args"];
        let file = arguments["file_path"].as_str().and_then(|file| Path::new(file).file_name());
        let subject =
            file.map_or_else(|| text(&step["content"]), |name| name.display().to_string());
        items.push(match call["name"].as_str() {
            Some("run_command") => Item::Command {
                command: text(&arguments["command_line"]),
                output: text(&arguments["combined_output"]),
                exit_code: arguments["exit_code"].as_i64(),
            },
            Some("edit_file" | "create_file") => Item::Tool { verb: "Edited", subject },
            _ => Item::Tool { verb: "Analyzed", subject },
        });
    }
    items
}

fn parse(line: &str) -> Option<Value> {
    serde_json::from_str(line).ok()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
