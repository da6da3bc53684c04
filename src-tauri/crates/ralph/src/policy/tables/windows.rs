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
pub const KEYWORDS: &str = "if elseif else foreach for while switch try catch finally function";
pub const OPERATORS: &str = "-eq -ne -gt -ge -lt -le -like -notlike -match -notmatch -contains
    -notcontains -in -notin -is -isnot -as -and -or -not -replace -split -join -f + - * / % = , ..";

/// Text that is worth reading as PowerShell on any system.
pub static POWERSHELL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) \b(get|set|new|remove|select|where|foreach|write|invoke|out|test|start)-[a-z]{3}
        | \$env: | \]:: | \$lastexitcode | \|\s*(%|\?|foreach|where)\s*\{ | ^&\s | \bforeach\s*\(
        | \$\w+\s*=",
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
