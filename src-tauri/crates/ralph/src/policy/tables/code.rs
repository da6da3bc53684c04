//! Interpreters, and what to look for in code that is given to them on the command line.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;

pub struct Interpreter {
    pub names: &'static str,
    /// Options whose value is code.
    pub code: &'static str,
    /// Other options with a value.
    pub valued: &'static str,
    /// Options with which it runs no script, and reads none from its input.
    pub instead: &'static str,
}

pub const INTERPRETERS: &[Interpreter] = &[
    Interpreter { names: "python", code: "-c", valued: "-W -X", instead: "-V -h" },
    Interpreter {
        names: "node tsx ts-node bun",
        code: "-e -p -pe --eval --print",
        valued: "-r --require --import --loader --input-type",
        instead: "-v -h --test --run",
    },
    Interpreter { names: "perl", code: "-e -E", valued: "-I -M", instead: "-v -V" },
    Interpreter { names: "ruby", code: "-e", valued: "-I -r", instead: "-v" },
    Interpreter { names: "php", code: "-r", valued: "-d -S -t", instead: "-v -m -i -S" },
    Interpreter { names: "lua rscript julia elixir", code: "-e", valued: "", instead: "-v" },
];

/// Code that deletes, moves, starts programs, or builds more code.
pub static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x) \b( rmtree | remove_tree | removedirs | unlink(Sync)? | rmdir(Sync)? | rmSync | rimraf
            | rm_rf? | rm_f | subprocess | child_process | execSync | spawnSync | [pP]open3?
            | shell_exec | passthru | proc_open | __import__ | killpg | qx )\b
        | \b(os|fs|fsp|promises|File|FileUtils|Dir|Deno|shutil|file)
            \.(remove|rm|delete|move|rename|truncate|kill|system|exec|spawn|run|Command)\w*
        | \bfrom\s+(os|shutil)\s+import\b[^;\n]*(remove|system|move|exec|\*)
        | \)\.(rm|remove|rename|truncate)\( | \b(process\.kill|Bun\.spawn|pty\.spawn)
        | (^|[^.\w])(system|exec|eval|spawn)\s*[("'$]"#,
    )
});

/// Perl, Ruby and PHP run what is in backquotes.
pub const BACKQUOTING: &str = "perl ruby php";

pub static WRITES: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)write|append|mkdir|makedirs|copy|chmod|symlink|touch|put_contents|["'][wa>][b+>]?["']"#,
    )
});

pub static HOME: LazyLock<Regex> = LazyLock::new(|| regex(r"\bhomedir\(|\b(Path|Dir)\.home\b"));

pub const DATABASE_CLIENTS: &str = "psql mysql mariadb sqlite3 duckdb sqlcmd mongo mongosh";
/// A statement that removes data.
pub static DROPS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) \b( drop \s+ (database|schema|table|column) | delete \s+ from | truncate \s+ \S )
        | \.(drop|dropDatabase|deleteMany)\(",
    )
});

pub static STRINGS: LazyLock<Regex> = LazyLock::new(|| regex(r#"["']([^"'\s]+)["']"#));

/// A use of the environment; the group is the variable, unless all of it is used.
pub static ENVIRONMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:os\.environ|process\.env|getenv|\bENV\b)(?:\.\w+\(|[.\[({])?\s*["']?(\w*)"#)
});

/// Awk or sed starting a program.
pub static AWK_RUNS: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"system\s*\(|\|\s*getline|\bprintf?\b[^;}|]*[\w")]\s*\|\s+""#));
pub static SED_RUNS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(^|;)\s*[\d$,]*e(\s|$)|^s/.*/[gIp]*e[gIp]*$"));
/// Awk or sed writing to the file in the group.
pub static SCRIPT_WRITES: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:\bprintf?\b[^;}]*>\s*"|(?:^|[;/\d$])g?w\s+)([/~.][^"\s;]*)"#));

/// The name of a variable that holds a secret.
pub static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(token|secret|password|passwd|credentials?|apikey)($|_)|_(key|pass|pat)$")
});
