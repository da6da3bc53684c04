//! The vocabulary of cmd and PowerShell, in lower case.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;

/// What cmdlets' names start with.
pub const VERBS: &str = "add clear compare compress convertfrom convertto copy disable enable enter
    expand export foreach format get group import install invoke join measure move new out pop
    publish push register remove rename resolve restart select send set sort split start stop tee
    test uninstall unregister update where write";

pub const PROGRAMS: &str = "attrib call cmd copy del dir findstr icacls md mklink move powershell
    rd reg ren robocopy start takeown xcopy";
/// Unix programs whose names are also PowerShell's aliases.
pub const SHARED_NAMES: &str =
    "rm rmdir del rd cp copy mv move mkdir md cd tee dir ls cat curl wget";

pub const LONG_SWITCHES: &str = "ad ah mir purge mov move xd xf mt np nfl ndl njh njs wait min max";

pub const PATH_PARAMETERS: &str = "-path -literalpath -filepath -uri";
pub const DESTINATION_PARAMETERS: &str = "-destination -destinationpath -newname";
pub const OTHER_PARAMETERS: &str =
    "-erroraction -ea -warningaction -encoding -value -itemtype -type
    -name -filter -include -exclude -pattern -inputobject -outfile -method -body -infile -form
    -headers -contenttype -timeoutsec -verb -argumentlist -args -workingdirectory -windowstyle
    -redirectstandardoutput -redirectstandarderror -target -width -depth -command";

/// Statements made of blocks, which are judged by what is in them.
pub const KEYWORDS: &str =
    "if elseif else foreach for while do switch try catch finally function param";
/// Members that stand for the file or the process itself.
pub const IDENTITY_MEMBERS: &str = ".path .fullname .id .owningprocess";

/// A word that begins a value.
pub static VALUE: LazyLock<Regex> = LazyLock::new(|| regex(r#"^([$'"(\[{@!+-]|\d+(\.|$))"#));
/// A word that begins with an operator.
pub static OPERATOR: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?ix) ^( [+*%=,] | [-/?:]$ | [-/] [\d$(] | \?\? | \.\.($|[\d$(]) | in$
        | -[ci]?( eq|ne|gt|ge|lt|le|(not)?(like|match|contains|in)|replace|split ) \b
        | -( is|isnot|as|b?(and|or|xor|not)|shl|shr|join|f ) ($|['"($]) )"#,
    )
});

/// Whether [`PLAINLY_POWERSHELL`] or [`POWERSHELL`] can match. Compiling them takes longer than all
/// the rest of a hook's call.
pub fn may_be_powershell(command: &str) -> bool {
    let lower = command.to_lowercase();
    command.contains(['$', ']', '{', '('])
        || command.starts_with('&')
        || VERBS.split_whitespace().any(|verb| lower.contains(&format!("{verb}-")))
}

/// Text that no POSIX shell is meant to get: a command in it begins as only PowerShell's do.
pub static PLAINLY_POWERSHELL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x) ^[^'"]* (^|[;|(\n=]) \s* ( \[[\w.]+\]:: | \$env:\w | \$PSVersionTable | \$LASTEXITCODE
        | (Get|Set|New|Remove|Select|Where|ForEach|Write|Invoke|Out|Test|Start|Stop|Measure|Format
            |ConvertTo|ConvertFrom|Add|Copy|Move|Rename|Join|Sort|Expand|Compress)-[A-Z][a-z] )
        | ^ \$\w+ \s+ = \s"#,
    )
});

/// Text that is worth reading as PowerShell on any system.
pub static POWERSHELL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) \b(get|set|new|remove|select|where|foreach|write|invoke|out|test|start)-[a-z]{3}
        | \$env: | \]:: | \$lastexitcode | \|\s*(%|\?|foreach|where)\s*\{ | ^&\s | \bforeach\s*\(
        | \$\w+\s*= | ^@\( | \bif\s*\(\$ | \.to\w+\(\)",
    )
});

/// A word that is a Windows path, even to a POSIX shell that would drop its backslashes.
pub static PATH: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(^|=)([a-z]:|\.\.|~|%\w+%|\$env:\w+|\$home)\\|^\.\\.*\.(bat|cmd|exe|ps1)$")
});

/// .NET methods that do what a cmdlet would be asked about.
pub static METHODS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) (\.|::) (delete\w*|kill|move|moveto|copy|copyto|create\w*|(write|append)all\w+
        |download\w+|upload\w+|start|run|shellexecute|invoke\w*|[gs]etenvironmentvariables?) $",
    )
});
pub static HARMLESS_METHODS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(sha\d+|md5|aes|randomnumbergenerator)\]::create$"));
/// .NET methods whose first argument is the one path that they touch. The group is the name.
pub static FILE_METHODS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\bio\.(?:file|directory)\]::((?:read|write|append)all\w+|createdirectory|delete)$")
});
