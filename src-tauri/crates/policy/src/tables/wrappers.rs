//! Programs that run the rest of their arguments as another command.

pub struct Wrapper {
    pub pattern: &'static str,
    /// Its options that take a value.
    pub valued: &'static str,
    /// Those of them that name the folder to run in.
    pub folder: &'static str,
    /// Those of them whose value is a shell script.
    pub script: &'static str,
    /// How many operands come before the command.
    pub skip: usize,
    /// Whether it joins the command's words and hands them to a shell.
    pub joins: bool,
}

const fn wrapper(pattern: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { pattern, valued, folder: "", script: "", skip: 0, joins: false }
}

pub const WRAPPERS: &[Wrapper] = &[
    wrapper("command !-v|-V", ""),
    wrapper("nohup|builtin|setsid|busybox|unbuffer|chronic|caffeinate|winpty|call|&|coproc", ""),
    wrapper("noglob|corepack|cross-env|shx|xcrun|ccache|valgrind|dbus-run-session|nyc|c8", ""),
    wrapper("exec", "-a"),
    wrapper("time", "-f -o --format --output"),
    wrapper("nice|ionice", "-n -c --adjustment"),
    wrapper("stdbuf", "-i -o -e"),
    wrapper("strace|ltrace", "-e -o -s -p"),
    wrapper("xvfb-run", "-s -n -f -e --server-args"),
    wrapper("dotenv|env-cmd", "-e -v -c -f"),
    wrapper("dotenvx|doppler|infisical run", "-f -e -p -c --env-file --env --project --config"),
    wrapper("sail|lando|ddev exec", "-s --service"),
    wrapper("sudo|doas|gsudo|pkexec", "-u -g -p -h -C -D --user --group"),
    Wrapper { skip: 1, ..wrapper("timeout", "-s -k --signal --kill-after") },
    Wrapper { skip: 1, ..wrapper("taskset|chrt|chroot", "") },
    Wrapper { skip: 1, ..wrapper("direnv exec", "") },
    Wrapper { skip: 1, ..wrapper("rustup run", "") },
    Wrapper { skip: 1, script: "-c --command", ..wrapper("flock|script|su", "-w -E --timeout") },
    Wrapper { script: "--run --command", ..wrapper("nix-shell --run|--command", "-p") },
    Wrapper { joins: true, ..wrapper("watch", "-n --interval") },
    Wrapper { skip: 1, joins: true, ..wrapper("ssh", "-i -p -o -l -F -J -L -R -D") },
    Wrapper { folder: "-C --chdir", script: "-S --split-string", ..wrapper("env", "-u --unset") },
    Wrapper { folder: "--cd", joins: true, ..wrapper("wsl", "-d -u --distribution --user") },
    Wrapper { script: "-c --call", ..wrapper("npx|bunx|pnpx", "-p --package -w --workspace") },
    Wrapper {
        script: "-c --call",
        ..wrapper("npm|pnpm|yarn|bun exec|dlx|x", "-p --package -w --workspace --filter -F")
    },
    Wrapper { folder: "--directory", ..wrapper("uv run", UV) },
    wrapper("uv tool run", UV),
    wrapper("uvx", UV),
    wrapper("poetry|pipenv|pdm|hatch|rye|pipx|pixi run", "--spec -e"),
    Wrapper { folder: "--cwd", ..wrapper("conda|mamba|micromamba run", "-n -p --name --prefix") },
    wrapper("bundle|composer|mise|asdf|rbenv|pyenv|stack|cabal|opam exec", ""),
];

const UV: &str =
    "-p -w --python --with --with-requirements --from --extra --group --package --project
    --env-file --index";

pub const XARGS_VALUED: &str = "-I -J -n -P -L -d -s -E -a -j --max-args --max-procs --delimiter
    --arg-file --jobs";
pub const SHELL_VALUED: &str = "-o -O --rcfile --init-file";
pub const POWERSHELL_VALUED: &str = "-executionpolicy -ep -windowstyle -outputformat -inputformat";

pub const GIT_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";
/// Settings whose value git runs.
pub const GIT_COMMAND_SETTINGS: &str = "core.pager core.editor core.sshcommand core.fsmonitor
    core.askpass sequence.editor diff.external credential.helper gpg.program pager.* filter.*";

/// Options whose value is a command, in programs that are otherwise no wrappers.
pub const COMMAND_OPTIONS: &[(&str, &str)] = &[
    ("git rebase|difftool", "-x --exec --extcmd"),
    ("git grep", "-O --open-files-in-pager"),
    ("git fetch|pull|clone|ls-remote", "--upload-pack"),
    ("rg", "--pre"),
    ("sort", "--compress-program"),
    ("tar", "--to-command --use-compress-program"),
    ("go", "-exec -toolexec"),
    ("nodemon", "-x --exec"),
    ("cargo watch", "-s --shell"),
];
/// Calls whose operands are each a command.
pub const COMMAND_OPERANDS: &[&str] = &["concurrently|hyperfine"];
/// Calls whose remaining arguments are one command.
pub const COMMAND_TAILS: &[&str] = &["git submodule foreach", "git bisect run"];
