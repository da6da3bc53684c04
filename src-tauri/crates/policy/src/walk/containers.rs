//! Sees through `docker` and `podman` to the command that runs in the container.

use super::Walk;
use super::state::{State, Stream};
use crate::call::{Arguments, Call, is_option};
use crate::resolver::Access;
use crate::tables::{containers, listed};

impl Walk<'_> {
    /// Judges the call with what it runs. `None` if it runs nothing in a container.
    pub(super) fn container(&mut self, call: &Call, input: &Stream) -> Option<Stream> {
        let after = containers::RUNNERS.iter().find_map(|pattern| call.after(pattern))?;
        let (options, rest) = Arguments::leading(after, &valued_options(after));
        let (name, command) = rest.split_first()?;
        let own =
            Call { args: call.args[..call.args.len() - command.len()].to_vec(), ..call.clone() };
        self.program(&own, &Stream::Nothing);
        for mount in options.values("--mount") {
            self.bind_mount(mount);
        }

        let mut command = command.strip_prefix(&["--".to_owned()]).unwrap_or(command).to_vec();
        let entrypoint = options.values("--entrypoint");
        if let Some(program) = entrypoint.last().filter(|program| !program.is_empty()) {
            command.insert(0, (*program).to_owned());
        }
        let is_image = call.args[call.args.len() - after.len() - 1] == "run";
        let folder = options.values("-w --workdir").last().map(|folder| (*folder).to_owned());
        let outer = (self.in_container, self.has_other_processes);
        self.in_container = true;
        self.has_other_processes = true;
        let output = self.apart(|walk| {
            walk.state = State::starting_in(folder.as_deref().unwrap_or(containers::FOLDER));
            if is_image && entrypoint.is_empty() {
                walk.image_entrypoint(name, &command);
            }
            match command.first() {
                Some(program) if !is_option(program) => walk.inner(&command, input),
                _ => Stream::Unknown,
            }
        });
        (self.in_container, self.has_other_processes) = outer;
        Some(output)
    }

    /// An image such as `flyway/flyway` gives its arguments to the tool that it is named after.
    fn image_entrypoint(&mut self, image: &str, arguments: &[String]) {
        let name = image.rsplit('/').next().unwrap_or_default().split([':', '@']).next();
        let name = name.unwrap_or_default().trim_end_matches("-cli").to_owned();
        if !arguments.is_empty()
            && let Some(call) = Call::new(&[&[name], arguments].concat())
        {
            self.known_dangers(&call, &Stream::Nothing);
            self.data_tool(&call);
        }
    }

    fn bind_mount(&mut self, mount: &str) {
        let fields: Vec<_> = mount.split(',').collect();
        if fields.iter().any(|field| listed("ro readonly ro=true readonly=true", field)) {
            return;
        }
        for (key, value) in fields.iter().filter_map(|field| field.split_once('=')) {
            if listed("src source", key) {
                self.touch(value, Access::Write);
            }
        }
    }
}

/// The options among `args` that take a value. Few do not, so those are the ones that are listed.
fn valued_options(args: &[String]) -> String {
    let is_valued = |arg: &&str| arg.starts_with("--") && !listed(containers::SWITCHES, arg);
    let long = args.iter().map(String::as_str).filter(is_valued);
    long.chain([containers::SHORT_VALUED]).collect::<Vec<_>>().join(" ")
}
