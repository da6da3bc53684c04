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

#[derive(Clone, Copy, PartialEq)]
pub enum FileEffect {
    Write,
    Move,
    Delete,
}

/// Functions up to their opening parenthesis, with the places of their paths among the arguments.
/// Place 0 is the object whose method it is.
pub static FILE_FUNCTIONS: LazyLock<[(Regex, FileEffect, &[usize]); 7]> = LazyLock::new(|| {
    let written_first = r"(?x) \b( f?open | (write|append)File(Sync)? | createWriteStream
        | writeTextFile(Sync)? | (File|Bun|IO)\.write | file_put_contents | mkdirSync | makedirs
        | (os|fs|promises)\.(mkdir|chmod) | chmodSync | to_(csv|json|excel|parquet|pickle)
        | savefig | imwrite | save )\(";
    let written_second = r"(?x) \b( shutil\.copy\w* | copyFile(Sync)? | cpSync | symlink(Sync)?
        | urlretrieve )\(";
    let deleted = r"(?x) \b( (os|fs|promises|File)\.(remove|unlink|rmdir|rm|delete) | rmtree
        | (unlink|rm|rmdir)Sync )\(";
    let moved = r"\b((os|fs|promises|File)\.(rename|replace)|renameSync|shutil\.move)\(";
    let deleting_method = r"\.(unlink|rmdir)\((\)|missing_ok)";
    [
        (regex(written_first), FileEffect::Write, &[1][..]),
        (regex(written_second), FileEffect::Write, &[2]),
        (regex(r"\.(write_text|write_bytes|touch)\("), FileEffect::Write, &[0]),
        (regex(r"\.mkdir\((\)|parents|exist_ok)"), FileEffect::Write, &[0]),
        (regex(deleted), FileEffect::Delete, &[1]),
        (regex(deleting_method), FileEffect::Delete, &[0]),
        (regex(moved), FileEffect::Move, &[1, 2]),
    ]
});

/// Signs of writing in ways that [`FILE_FUNCTIONS`] does not follow.
pub static OTHER_WRITES: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"FileUtils|openSync|extractall|\.write\(\s*r?["'][/~.]|,\s*["']>>?["']|ZipFile\("#)
});

pub static HOME: LazyLock<Regex> = LazyLock::new(|| regex(r"\bhomedir\(|\b(Path|Dir)\.home\b"));

/// A statement that removes data.
pub static DROPS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) \b( drop \s+ (database|schema|table|column|owned|keyspace|measurement|series)
            | delete \s+ from | truncate \s+ \S
            | alter \s+ table \s+ \S+ \s+ drop \s+ [^;\s]+ \s* (;|$) | detach \s+ delete | flush(all|db) \b )
        | (\.|::|->) ( drop | dropDatabase | dropCollection | drop_all | deleteMany | delete_many
            | truncate ) \(
        | \.(delete_all|destroy_all) \b | \b objects \. [^;\n]* \.delete\(
        | ^ \.restore \s | \b db \. \w+ \. remove\(",
    )
});
/// An `UPDATE`, to its end.
pub static UPDATES: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\bupdate\s+\S+\s+set\s[^;]*"));
/// Code that talks to a database, and does not merely mention a statement.
pub static QUERIES: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x) \.\$?(execute\w*|query\w*|exec|raw|prepare|run|sql)\s*[(`]
        | \.(drop_all|dropDatabase|deleteMany|delete_many|flushall|flushdb)\(",
    )
});

/// One word of a name in any style, as in `db:reset`, `DROP_ALL` or `flywayClean`.
pub static WORDS: LazyLock<Regex> = LazyLock::new(|| regex("[A-Z]?[a-z]+|[A-Z]+"));

pub static STRINGS: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"["']([^"'\s]+|[A-Za-z]:[\\/][^"'\n]+)["']"#));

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
