//! Which arguments of a program name what it writes or deletes.

#[derive(Clone, Copy)]
pub enum Targets {
    /// Deletes every operand.
    Deleted,
    All,
    /// Every operand but the last is taken from where it is, and the last is written.
    Moved,
    First,
    Second,
    /// The last of several operands, or the folder given with `-t`.
    Last,
    /// Every operand but the script, which is the first unless an option gives it.
    AfterScript,
    /// This machine's side of each `folder:/mount` that is not read-only.
    Mounts,
    /// The values of these options.
    Options(&'static str),
}

use Targets::{AfterScript, All, Deleted, First, Last, Mounts, Moved, Options, Second};

/// Programs that write nothing but these targets. Each has a pattern, its other options with a
/// value, and its targets.
pub const FILE_TOOLS: &[(&str, &str, Targets)] = &[
    (
        "rm|rmdir|unlink|rimraf|del-cli|trash|trash-put|del|rd|remove-item|clear-content",
        "",
        Deleted,
    ),
    ("shred|srm|truncate", "-s -n -r --size", Deleted),
    ("touch|mkdir|md|mkfifo|tee|sponge", "-m -d -t -r --mode", All),
    ("chmod|chown|chgrp|chattr|setfacl|xattr|attrib|icacls", "", All),
    // Later writes may go through a link, so both of its ends count.
    ("ln|mklink", "", All),
    ("mv|move|move-item|ren|rename-item", "-S -t --target-directory", Moved),
    ("cp|install|copy|xcopy|copy-item|ditto", "-S -m -o -g -t --target-directory", Last),
    ("rsync", "-e -f --exclude --include --filter --exclude-from", Last),
    ("robocopy|uniq|xxd", "-f -s -w -l -c -g", Second),
    ("compress-archive|expand-archive", "", Last),
    ("sed -i|-I|--in-place", "-e -f --expression --file", AfterScript),
    ("set-content|add-content|out-file|tee-object|export-csv|new-item|sc", "", First),
    ("new-item", "", Options("-name -target")),
    ("dd", "", Options("of")),
    ("curl", "", Options("-o --output --output-dir -D --dump-header -c --cookie-jar -outfile")),
    ("wget", "", Options("-O -o -P --output-document --directory-prefix -outfile")),
    ("invoke-webrequest", "", Options("-outfile")),
];

/// Programs that may also write in the folder where they run.
pub const OTHER_WRITERS: &[(&str, &str, Targets)] = &[
    ("perl|ruby -i", "-e -E -I -M", All),
    ("awk -i", "-i -f -v", AfterScript),
    ("yq -i|--inplace", "", AfterScript),
    ("gzip|gunzip|bzip2|xz|zstd !-c|-t|-l", "", All),
    ("git mv", "", Moved),
    ("patch", "-i -p", All),
    ("patch", "", Options("-d -o --directory")),
    ("zip", "", First),
    ("unzip", "", Options("-d")),
    ("tar -x|--extract", "-f", Options("-C --directory")),
    ("tar -c|-r|-u|--create", "-C", Options("-f --file")),
    (
        "sort|tree|base64|pandoc|cc|c++|gcc|g++|clang|clang++|rustc|go|dotnet|swiftc",
        "",
        Options("-o"),
    ),
    ("git archive|format-patch", "", Options("-o")),
    ("git config", "", Options("-f --file")),
    ("git clone|init|worktree|bundle", "-b --branch --depth", All),
    ("docker|podman|nerdctl|docker-compose|podman-compose -v|--volume", "-v --volume", Mounts),
    ("javac", "", Options("-d")),
    ("cmake", "", Options("-B")),
    ("openssl", "", Options("-out -keyout")),
    ("make|ninja|go|pnpm|poetry", "", Options("-C --directory --dir")),
    ("pip install|download", "", Options("-t -d --target --root --dest")),
    ("find", "", Options("-fprint -fprint0 -fprintf -fls")),
    ("start-process", "", Options("-redirectstandardoutput -redirectstandarderror")),
    (
        "venv|virtualenv|black|isort|rustfmt|dos2unix|vi|vim|nvim|nano|ed|ex|sqlite3",
        "--config",
        All,
    ),
    ("prettier|eslint|ruff|gofmt|clang-format --write|--fix|-w|-i", "--config", All),
    ("ruff format", "--config", All),
    ("create-*", "", All),
    ("npm|pnpm|yarn|bun create", "", All),
    ("cargo|uv new|init|venv", "", All),
];

/// Options that name an output in whatever program has them.
pub const OUTPUT_OPTIONS: &str =
    "--output --output-dir --output-file --out --out-dir --outDir --outdir
    --outFile --outfile --target-dir --prefix --cwd --junitxml --log-file";
