//! Real VS Code, as code-server, running an [`Ide`]'s built-in extension and profile.
//! Its own files are only read.

use std::fs::{self, File};
use std::path::Path;
use std::process::Child;

use crate::{Ide, Sandbox, processes, wait_for};

/// Ends, with all that it started, when dropped.
pub struct CodeServer {
    /// Extensions start once a browser opens this.
    pub url: String,
    process: Child,
}

impl CodeServer {
    /// `prefix` is a conda environment that holds code-server.
    pub fn start(sandbox: &Sandbox, prefix: &Path, ide: &Ide) -> Self {
        let log = sandbox.root().join("code-server.log");
        let output = File::create(&log).expect("a log for code-server");
        // Its own launcher splits arguments at spaces.
        let mut command = sandbox.command(prefix.join("bin/node"));
        command
            .arg(prefix.join("share/code-server/out/node/entry.js"))
            .args(["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-workspace-trust"])
            .args(["--disable-telemetry", "--disable-update-check", "--user-data-dir"])
            .arg(sandbox.data_folder("Antigravity"))
            .arg("--extensions-dir")
            .arg(&ide.extensions)
            .arg("--builtin-extensions-dir")
            .arg(ide.bundled.folder().parent().expect("the built-in extensions"))
            .env("EXTENSIONS_GALLERY", "{}")
            .stderr(output.try_clone().expect("the log, twice"))
            .stdout(output);
        // With these it would call elsewhere, listen elsewhere, or hand over to another VS Code.
        for name in ["CLOUD_CODE_URL", "PORT", "CODE_SERVER_HOST", "VSCODE_IPC_HOOK_CLI"] {
            command.env_remove(name);
        }
        let process = command.spawn().expect("code-server starts");
        let mut server = Self { url: String::new(), process };
        server.url = wait_for("code-server's address", || {
            let text = fs::read_to_string(&log).ok()?;
            assert!(matches!(server.process.try_wait(), Ok(None)), "code-server ended: {text}");
            let (_, rest) = text.split_once("HTTP server listening on ")?;
            Some(rest.split_once('\n')?.0.trim().to_owned())
        });
        server
    }
}

impl Drop for CodeServer {
    fn drop(&mut self) {
        processes::end_tree(&mut self.process);
    }
}
