//! Programs that are known to be harmless, and other facts about single programs.

/// Other names, with the one that the tables use.
pub const ALIASES: &[(&str, &str)] = &[
    ("python2* python3* pypy* py pythonw", "python"),
    ("pip2* pip3*", "pip"),
    ("nodejs", "node"),
    ("firebase-tools", "firebase"),
    ("netlify-cli ntl", "netlify"),
    ("eas-cli", "eas"),
    ("gawk mawk nawk", "awk"),
    ("gsed", "sed"),
    ("grm", "rm"),
    ("gmake", "make"),
    ("gtimeout", "timeout"),
    ("egrep fgrep", "grep"),
    ("fdfind", "fd"),
    ("mkfs.*", "mkfs"),
    ("bash zsh dash ash ksh fish csh tcsh", "sh"),
    ("pwsh", "powershell"),
    ("erase", "del"),
    ("rename", "ren"),
    ("chdir sl set-location", "cd"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("ri", "remove-item"),
    ("ni", "new-item"),
    ("cpi", "copy-item"),
    ("mi", "move-item"),
    ("rni", "rename-item"),
    ("ac", "add-content"),
    ("clc", "clear-content"),
    ("gc", "get-content"),
    ("gci", "get-childitem"),
    ("gi", "get-item"),
    ("sls", "select-string"),
    ("iwr irm invoke-restmethod", "invoke-webrequest"),
    ("iex", "invoke-expression"),
    ("icm", "invoke-command"),
    ("saps", "start-process"),
    ("spps", "stop-process"),
    ("gps", "get-process"),
];

/// Folders whose programs are what their names say.
pub const TOOL_FOLDERS: &str = "/bin/ /usr/bin/ /usr/local/bin/ /opt/homebrew/bin/
    node_modules/.bin/ vendor/bin/ .venv/bin/ venv/bin/ .venv/Scripts/ venv/Scripts/";
/// Wrappers that a project keeps for its build tool.
pub const PROJECT_LAUNCHERS: &str = "gradlew mvnw";

/// Their arguments are text, or paths whose content they do not show.
pub const TEXT_ONLY: &[&str] = &[
    "echo|printf|write-host|write-output|test|[|[[|test-path|basename|dirname|which|tr|rem",
    "git check-ignore|status",
    "ls|stat",
];
/// Their first operand is a pattern or a program, unless an option gives it.
pub const PATTERN_FIRST: &str = "grep rg ag sed awk jq yq findstr select-string";
pub const PATTERN_OPTIONS: &str = "-e -f --regexp --file --expression -pattern";
/// Options whose value is a message or a filter, and not a file that is read.
pub const TEXT_OPTIONS: &str =
    "-m --message --exclude --exclude-dir --ignore --grep --regexp -value
    -exclude -pattern";
/// They read all that is under a folder.
pub const RECURSIVE_READERS: &[&str] =
    &["grep -r|-R|--recursive", "rg --hidden|-u", "tar|zip|cp|rsync"];

/// They change nothing but what `writers` lists, so they may run in any folder.
pub const READ_ONLY: &[&str] = &[
    "ls|dir|tree|cat|bat|head|tail|less|more|wc|stat|file|du|df|pwd|realpath|readlink|basename|dirname",
    "grep|rg|ag|find|fd|findstr|diff|cmp|comm|sort|uniq|cut|tr|nl|tac|rev|paste|column|fold|sed|awk",
    "jq|yq|xxd|od|hexdump|strings|base64|md5sum|sha1sum|sha256sum|shasum|cksum|seq|expr|bc",
    "echo|printf|true|false|:*|test|[|[[|sleep|wait|exit|return|break|continue|shift|read|clear|cls",
    "cd|pushd|popd|set|unset|export|local|declare|typeset|readonly|shopt|rem|printenv|mktemp",
    "which|where|whereis|type|date|uname|whoami|id|hostname|nproc|ps|pgrep|lsof|free|uptime|tasklist",
    "command -v|-V",
    "get-*|select-*|select|where-object|foreach-object|%|?|sort-object|measure-object|measure|format-*",
    "test-path|resolve-path|join-path|split-path|write-*|out-string|out-null|out-host|convertto-*",
    "convertfrom-*|compare-object|group-object|start-sleep|if|else|elseif|foreach|try|catch|finally",
    "git status|diff|log|show|blame|grep|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|cat-file|merge-base|check-ignore|show-ref",
    "git branch|tag|remote|reflog $ !--unset-upstream|--set-upstream-to",
    "git stash|worktree list|show",
    "git config --get|--list|-l",
];

/// What the strict level allows beside [`READ_ONLY`].
pub const BUILD_AND_TEST: &[&str] = &[
    "cargo test|build|check|clippy|fmt|doc|bench|nextest|tree|metadata",
    "npm|pnpm|yarn|bun test|t|ls|list",
    "npm|pnpm|yarn|bun run test|test:*|build|build:*|lint|lint:*|check|typecheck|type-check|format",
    "pnpm|yarn build|lint|check|typecheck",
    "tsc|eslint|prettier|biome|jest|vitest|mocha|stylelint",
    "playwright test",
    "vite|next build",
    "node --test",
    "deno test|check|lint|fmt",
    "pytest|unittest|tox|mypy|pyright|ruff|flake8|pylint|black|isort|py_compile|compileall",
    "go test|build|vet|fmt|list|version",
    "gofmt|golangci-lint|rustfmt|shellcheck|ctest|rspec|rubocop|phpunit|phpstan",
    "make|just|task|ninja|rake $",
    "make|just|task|ninja|rake|composer test|check|build|lint|all|spec $",
    "cmake --build",
    "meson test|compile",
    "mvn|mvnw|gradle|gradlew|sbt|lein test|build|check|compile|verify|package|assemble",
    "dotnet|swift|stack|cabal|bazel|zig|dune|nimble test|build|runtest",
    "dart|flutter test|analyze",
    "mix test|compile|format",
    "rebar3 eunit|compile",
];

/// Variables whose value is a command that some program will run.
pub const COMMAND_VARIABLES: &str =
    "PAGER EDITOR VISUAL BROWSER PROMPT_COMMAND GIT_PAGER GIT_EDITOR
    GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_ASKPASS RUSTC_WRAPPER";
/// Variables that change which code a listed program runs.
pub const REDIRECTING_VARIABLES: &str = "PATH LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES
    BASH_ENV NODE_OPTIONS";
/// Variables that name a folder to write in.
pub const FOLDER_VARIABLES: &str = "GIT_WORK_TREE CARGO_TARGET_DIR DESTDIR GOBIN";

pub const DOWNLOADERS: &str = "curl wget invoke-webrequest http https xh aria2c";
pub const DOWNLOAD_VALUED: &str =
    "-o -H -A -u -m -w -e -b -c -x -X -d -F -T -D -P --output --header
    --request --data --data-raw --data-binary --data-urlencode --json --form --upload-file --retry
    --max-time --connect-timeout --write-out --user-agent --user --cookie --retry-delay";
pub const UPLOADS: &[&str] = &[
    "curl -d|-F|-T|--data*|--json|--form*|--upload-file",
    "wget --post-*|--body-*",
    "curl|wget|invoke-webrequest -body|-infile|-form",
    "http|https|xh post|put|patch|delete",
];
pub const METHOD_OPTIONS: &str = "-X --request --method -method";
pub const UNPACKERS: &str = "tar unzip 7z expand-archive gunzip";
