//! What a call reads, writes and deletes.

use perigee_base::Os;

use super::read_only::is_read_only;
use super::state::Stream;
use super::{PATH_COST, Walk, git};
use crate::call::{Call, is_option};
use crate::danger::Danger;
use crate::protection::Extent;
use crate::resolver::Access;
use crate::rules::Ruling;
use crate::tables::writers::{self, Targets};
use crate::tables::{listed, programs, windows};
use crate::target::{Target, below};
use crate::unknown::UNKNOWN;

impl Walk<'_> {
    /// Where `path` leads from each folder that the shell may be in.
    pub(super) fn targets(&mut self, path: &str) -> Vec<Target> {
        let cost = self.state.folders.iter().map(|folder| PATH_COST + folder.len() / 8).sum();
        if !self.afford(cost) {
            return Vec::new();
        }
        self.state.folders.iter().map(|folder| self.resolver.locate(folder, path)).collect()
    }

    pub(super) fn touch(&mut self, path: &str, access: Access) {
        if path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/") {
            return self.flag(Danger::ReachesMachine);
        }
        match access {
            Access::Read => {}
            Access::Write => self.respect_protection(path, Extent::Itself),
            Access::Delete => self.respect_protection(path, Extent::WithContents),
        }
        for target in self.targets(path) {
            match (self.rules.file(&target), self.danger_of(&target, access)) {
                (Ruling::Refuse(danger), _) | (_, Some(danger @ Danger::ChangesPerigee)) => {
                    self.insist(danger);
                }
                (_, Some(danger @ Danger::Deletes)) | (Ruling::None, Some(danger)) => {
                    self.flag(danger);
                }
                (_, Some(_)) if access == Access::Delete => self.flag(Danger::Deletes),
                _ => {}
            }
        }
    }

    /// Judges a change at `path` by the protected paths, which no allow rule lifts.
    pub(super) fn respect_protection(&mut self, path: &str, extent: Extent) {
        if self.rules.protection.is_none() || self.in_container {
            return;
        }
        for target in self.targets(path) {
            if let Some(danger) = self.rules.protection(&target, extent) {
                self.insist(danger);
            }
        }
    }

    /// The start of the file at `path`, if it is certain which file that is.
    pub(super) fn read_file(&mut self, path: &str) -> Option<String> {
        let targets = self.targets(path);
        let ([target], false) = (targets.as_slice(), self.in_container) else { return None };
        let text = self.resolver.read(target)?;
        self.afford(text.len() / 16).then_some(text)
    }

    /// Whether its operands may be lists with commas, of paths with backslashes.
    pub(super) fn takes_windows_paths(&self, call: &Call) -> bool {
        call.is_windows()
            || (self.resolver.os == Os::Windows && listed(windows::SHARED_NAMES, &call.name))
    }

    pub(super) fn is_outside(&mut self) -> bool {
        self.targets("").iter().any(|folder| folder.inside.is_none())
    }

    pub(super) fn is_download(&mut self, path: &str) -> bool {
        !self.downloads.is_empty()
            && self.afford(self.downloads.len())
            && self.targets(path).iter().any(|target| {
                self.downloads.iter().any(|download| below(&target.path, download).is_some())
            })
    }

    pub(super) fn note_downloads(&mut self, content: &Stream, files: &[String]) {
        if *content != Stream::Download {
            return;
        }
        for file in files {
            let targets = self.targets(file);
            self.downloads.extend(targets.into_iter().map(|target| target.path));
        }
    }

    pub(super) fn effects(&mut self, call: &Call, input: &Stream) -> Stream {
        let call = &with_dashed_tar_mode(call);
        let downloaded = self.reads(call) || *input == Stream::Download;
        let mut written = Vec::new();
        let mut is_file_tool = false;
        for (tool, table) in [(true, writers::FILE_TOOLS), (false, writers::OTHER_WRITERS)] {
            for (_, valued, targets) in table.iter().filter(|(pattern, ..)| call.may_be(pattern)) {
                is_file_tool |= tool;
                written.extend(self.writes(call, valued, *targets, input));
            }
        }
        written.extend(self.writes(call, "", Targets::Options(writers::OUTPUT_OPTIONS), input));
        if !is_file_tool && !is_read_only(call) {
            self.works_here();
        }
        if call.is("git checkout|reset") {
            self.git_operands(call);
        }
        let fetched = self.network(call, &mut written);
        if !(fetched || downloaded) {
            return match (listing(call, input), call.arguments("").operands.as_slice()) {
                (Some(paths), _) => Stream::Paths(paths.into()),
                (None, [file]) if call.is("cat|type|get-content|zcat|gunzip") => {
                    Stream::File((*file).into())
                }
                (None, _) => Stream::Unknown,
            };
        }
        if listed(programs::UNPACKERS, &call.name) {
            written.push(".".into());
        }
        self.note_downloads(&Stream::Download, &written);
        Stream::Download
    }

    /// Any program that is not known to be read-only may write where it runs.
    pub(super) fn works_here(&mut self) {
        for folder in self.targets("") {
            let allowed = matches!(self.rules.file(&folder), Ruling::Allow(_));
            if folder.path.contains(UNKNOWN) {
                self.flag(Danger::UnknownTarget);
            } else if !folder.is_workplace() && !allowed {
                self.flag(Danger::RunsOutside(self.resolver.shown(&folder)));
            }
        }
    }

    /// Takes every argument for a file that may be read. True if one is a download.
    fn reads(&mut self, call: &Call) -> bool {
        if programs::TEXT_ONLY.iter().any(|pattern| call.is(pattern)) {
            return false;
        }
        let mut texts = call.arguments(programs::TEXT_OPTIONS).values(programs::TEXT_OPTIONS);
        if listed(programs::PATTERN_FIRST, &call.name) {
            let arguments = call.arguments(programs::PATTERN_OPTIONS);
            let given = arguments.has(programs::PATTERN_OPTIONS);
            if !given {
                texts.extend(arguments.operands.first());
            }
            texts.extend(arguments.values("-e"));
        }
        texts.extend(git::patterns(call));
        let recursive = programs::RECURSIVE_READERS.iter().any(|pattern| call.is(pattern));
        let mut downloaded = false;
        for arg in &call.args {
            // As in `--env-file=.env`, `-d @.env` and `HEAD:.env`.
            let value = arg.split_once('=').map_or(arg.as_str(), |(_, value)| value);
            let is_text =
                |text: &&str| std::ptr::eq(*text, arg.as_str()) || std::ptr::eq(*text, value);
            if is_option(value) || !self.afford(texts.len() / 16) || texts.iter().any(is_text) {
                continue;
            }
            let value = value.trim_start_matches('@');
            let path = match value.split_once(':') {
                Some(("file", path)) => path,
                Some((_, address)) if address.starts_with("//") => continue,
                Some((_, path)) if call.name == "git" => path,
                Some((path, _)) if path.len() > 1 => path,
                _ => value,
            };
            self.touch(path, Access::Read);
            downloaded |= self.is_download(path);
            let is_home = |target: &Target| target.in_home.as_deref() == Some("~/");
            if recursive && self.targets(path).iter().any(|t| is_home(t) && t.inside.is_none()) {
                self.flag(Danger::Credentials("~".into()));
            }
        }
        downloaded
    }

    /// Judges and returns the files that `call` writes.
    fn writes(
        &mut self,
        call: &Call,
        valued: &str,
        targets: Targets,
        input: &Stream,
    ) -> Vec<String> {
        let named = if let Targets::Options(names) = targets { names } else { "" };
        let arguments = call.arguments(&format!("{valued} {named}"));
        let piped =
            if call.is_windows() && *input != Stream::Nothing { input.words() } else { vec![] };
        let mut operands = arguments.operands.clone();
        if self.takes_windows_paths(call) {
            operands = operands.iter().flat_map(|list| list.split(',')).collect();
        }
        operands.retain(|operand| !operand.is_empty());
        let mut folder = arguments.values("-t --target-directory");
        let paths = match targets {
            Targets::Deleted => {
                if operands.is_empty() {
                    operands.extend(piped.iter().map(String::as_str));
                }
                for path in operands.iter() {
                    self.touch(path, Access::Delete);
                }
                return Vec::new();
            }
            Targets::Moved => {
                if folder.is_empty() {
                    folder.extend(operands.pop());
                }
                operands.extend(piped.iter().map(String::as_str));
                if call.name == "git" && !operands.is_empty() {
                    operands.remove(0);
                }
                for destination in &folder {
                    self.replace_at(&operands, destination);
                    self.move_files(&operands, destination);
                }
                folder
            }
            Targets::All if call.name == "ln" && operands.len() == 2 && call.is("ln -s") => {
                // A relative link is followed from its own folder.
                let end = match operands[1].rsplit_once('/') {
                    Some((from, _)) if operands[0].starts_with("..") => {
                        format!("{from}/{}", operands[0])
                    }
                    _ => operands[0].into(),
                };
                self.touch(&end, Access::Write);
                self.note_older_files_at(operands[1]);
                vec![operands[1]]
            }
            Targets::All if call.is("tee !-a|--append") => {
                for path in &operands {
                    self.replace_content(path, input.is_blank());
                }
                operands
            }
            Targets::All => operands,
            Targets::First if call.is("set-content|out-file|new-item !-append") => {
                let content =
                    [arguments.values("-value"), operands.iter().skip(1).copied().collect()];
                let is_emptied = content.concat().concat().is_empty()
                    && (*input == Stream::Nothing || input.is_blank())
                    && (call.name != "new-item" || call.is("new-item -force"));
                operands.truncate(1);
                if let [path] = operands[..]
                    && !arguments
                        .values("-itemtype -type")
                        .iter()
                        .any(|it| it.starts_with(['d', 'D']))
                {
                    self.replace_content(path, is_emptied);
                }
                operands
            }
            Targets::First => operands.into_iter().take(1).collect(),
            Targets::Second => operands.into_iter().skip(1).take(1).collect(),
            Targets::Last if call.name != "rsync" && !folder.is_empty() => folder,
            Targets::Last if call.is("install -d") => operands,
            Targets::Last => {
                let Some(destination) = operands.pop() else { return Vec::new() };
                self.replace_at(&operands, destination);
                vec![destination]
            }
            Targets::Mounts => {
                let mounts = arguments.values(valued).into_iter().filter(|m| !m.ends_with(":ro"));
                mounts.filter_map(|mount| Some(mount.rsplit_once(":/")?.0)).collect()
            }
            Targets::AfterScript => {
                let given = arguments.has(programs::PATTERN_OPTIONS);
                operands.into_iter().skip(usize::from(!given)).collect()
            }
            Targets::Options(names) => {
                let pairs = operands.iter().filter_map(|operand| operand.split_once('='));
                let keyed = pairs.filter(|(key, _)| listed(names, key)).map(|(_, value)| value);
                let paths: Vec<_> = keyed.chain(arguments.values(names)).collect();
                if call.is("dd|curl|wget|invoke-webrequest") {
                    let is_emptied = operands.iter().any(|it| listed("if=/dev/null count=0", it));
                    for path in &paths {
                        self.replace_content(path, is_emptied);
                    }
                }
                paths
            }
        };
        let paths: Vec<_> =
            paths.into_iter().filter(|path| *path != "-").map(str::to_owned).collect();
        for path in paths.iter() {
            self.touch(path, Access::Write);
        }
        paths
    }
}

/// `tar xf` means `tar -xf`.
fn with_dashed_tar_mode(call: &Call) -> Call {
    let mut call = call.clone();
    if let Some(mode) = call.args.first_mut().filter(|mode| call.name == "tar" && !is_option(mode))
    {
        mode.insert(0, '-');
    }
    call
}

/// Globs for the paths that the call prints, if paths are what it prints.
fn listing(call: &Call, input: &Stream) -> Option<Vec<String>> {
    let within = |roots: &[&str], name: &str| -> Vec<String> {
        let roots = if roots.is_empty() { &["."] } else { roots };
        roots.iter().map(|root| format!("{root}/{name}")).collect()
    };
    let arguments = call.arguments("-e -g -t --include --exclude --exclude-dir --glob --type");
    let operands = arguments.operands.as_slice();
    if call.is("grep|rg -l|--files-with-matches") {
        Some(within(operands.get(usize::from(!arguments.has("-e"))..)?, "*"))
    } else if call.is("git ls-files") || call.is("git diff|grep --name-only|-l") {
        Some(within(&[], "*"))
    } else if call.is("get-childitem") {
        let names = arguments.values("-filter -include");
        let names = names.iter().flat_map(|list| list.split(',')).collect::<Vec<_>>();
        let names = if names.is_empty() { vec!["*"] } else { names };
        (names.len() <= 16).then(|| names.iter().flat_map(|name| within(operands, name)).collect())
    } else if let Stream::Paths(paths) = input {
        let filters = call.is("sort|uniq|head|tail $") || call.is("where-object|select-object");
        (filters || (call.is("grep !-o|-r|-R") && operands.len() == 1)).then(|| paths.to_vec())
    } else {
        None
    }
}
