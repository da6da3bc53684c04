//! Files and folders with a meaning. Names of secrets are in lower case.

use perigee_base::Os;

/// Build output wherever it is in the project.
pub const GENERATED: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox
    .nox .hypothesis .venv .next .nuxt .output .svelte-kit .astro .angular .turbo .vite .cache
    .parcel-cache .eslintcache .nyc_output .gradle .dart_tool .build .stack-work .zig-cache
    .coverage .DS_Store .ds_store CMakeFiles cmakefiles CMakeCache.txt cmakecache.txt *.egg-info
    *.pyc *.pyo *.o *.class *.tsbuildinfo *.gcda *.gcno *.profraw a.out";

/// Build output unless it is under one of [`SOURCE_FOLDERS`].
pub const OUTPUT_FOLDERS: &str = "target dist build out obj _build coverage htmlcov venv zig-out
    dist-newstyle cmake-build-* DerivedData deriveddata test-results playwright-report
    storybook-static coverage.out coverage.xml lcov.info Pods pods .terraform";
pub const SOURCE_FOLDERS: &str = "src lib scripts .git .github";

pub const SECRET_FILES: &str = ".env .env.* .envrc .netrc _netrc .pgpass .pypirc .git-credentials
    .vault-token id_rsa id_dsa id_ecdsa id_ed25519 *.p12 *.pfx *.keychain *.keychain-db
    *key.pem private*.pem server.key private*.key master.key credentials.json oauth_creds.json
    service-account*.json secrets.json secrets.yaml secrets.yml secrets.toml
    tls.key client.key ca.key server.pem prod*.env secret*.env .dev.vars *.tfstate .my.cnf";
pub const SECRET_LOOKALIKES: &str = "*.example *.sample *.template *.dist *.defaults";

/// Secret anywhere.
pub const SECRET_FOLDERS: &str = ".ssh .aws .gnupg .azure .kube .password-store";
/// Secret outside the project.
pub const PERSONAL_SECRETS: &str = ".gemini .npmrc .docker/config.json .config/gh .config/gcloud
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .terraform.d
    .claude .codex .bash_history .zsh_history library/keychains .local/share/keyrings
    microsoft/credentials microsoft/protect state.vscdb .mozilla google-chrome google/chrome
    etc/shadow etc/sudoers .config/git/credentials .config/github-copilot rclone.conf
    huggingface/token .gradle/gradle.properties";
pub const PROCESS_ENVIRONMENTS: &str = "/proc/*/environ";
/// What the user has written for the agent to read, beside its token.
pub const AGENT_INSTRUCTIONS: &str = "*/.gemini/gemini.md */.gemini/config/rules*
    */.gemini/config/skills*";

pub const DATABASE_EXTENSIONS: &str = "db db3 sqlite sqlite3 duckdb mdb accdb rdb";
/// Files that people empty as a matter of course.
pub const LOG_EXTENSIONS: &str = "log out pid";

pub const PERIGEE: &str = "*/.config/perigee */.config/perigee/* */perigee/settings.toml
    */.local/share/perigee* */perigee.db* */appdata/roaming/perigee* */library/*support/perigee*";

pub const PERIGEE_FILES: &str = "settings.toml selectors.toml perigee.db*";

/// Tell a path in code from other text that starts with a slash, such as a route.
pub const ROOT_FOLDERS: &str =
    "Applications Library System Users Volumes bin boot data dev etc home
    lib media mnt opt private proc root run sbin srv sys tmp usr var";

pub const DEVICES: &str = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2";
pub const POWERSHELL_DRIVES: &str = "hklm hkcu registry cert env";

/// Variables that name a folder.
pub const VARIABLES: &[(&str, &str)] = &[
    ("HOME home USERPROFILE UserProfile userprofile", "~"),
    ("TMPDIR TEMP TMP Temp", "<temp>"),
    ("APPDATA AppData", "~/AppData/Roaming"),
    ("LOCALAPPDATA LocalAppData", "~/AppData/Local"),
    ("XDG_CONFIG_HOME", "~/.config"),
];

pub fn temp_folders(os: Os) -> &'static [&'static str] {
    match os {
        Os::Linux => &["/tmp", "/var/tmp"],
        Os::Mac => &["/tmp", "/private/tmp", "/var/tmp"],
        Os::Windows => &["~/AppData/Local/Temp", "/tmp"],
    }
}
