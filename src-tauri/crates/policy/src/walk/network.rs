//! What a call downloads and uploads.

use super::Walk;
use crate::call::Call;
use crate::danger::Danger;
use crate::resolver::Access;
use crate::rules::Ruling;
use crate::tables::{listed, programs};
use crate::unknown::UNKNOWN;
use crate::urls;

impl Walk<'_> {
    /// Judges what is sent. True if the call fetches from another machine.
    pub(super) fn network(&mut self, call: &Call, written: &mut Vec<String>) -> bool {
        let remote = |arg: &String| {
            arg.split_once(':')
                .is_some_and(|(host, _)| host.len() > 1 && !host.contains(['/', '=']))
        };
        if call.name == "rsync" && call.args.iter().any(remote) {
            self.flag(Danger::ReachesMachine);
        }
        if !listed(programs::DOWNLOADERS, &call.name) {
            return false;
        }
        let own = if call.name == "wget" { "-O" } else { "" };
        let arguments = call.arguments(&format!("{} {own}", programs::DOWNLOAD_VALUED));
        let mut addresses = arguments.values("--url");
        addresses.extend(
            arguments.operands.iter().filter(|word| word.contains(['.', ':', '/', UNKNOWN])),
        );
        let (mut local, mut allowed) = (!addresses.is_empty(), !addresses.is_empty());
        for address in &addresses {
            // An unknown port or path does not change the host.
            let url = urls::parse(&address.replace(&format!(":{UNKNOWN}"), ":1"));
            let ruling = url.as_ref().map_or(Ruling::None, |url| self.rules.url(url));
            local &= url.as_ref().is_some_and(urls::is_loopback);
            allowed &= matches!(ruling, Ruling::Allow(_));
            if let Ruling::Refuse(danger) = ruling {
                self.insist(danger);
            }
        }
        let changes = |method: &&str| !listed("GET HEAD", &method.to_uppercase());
        let sends = arguments.values(programs::METHOD_OPTIONS).iter().any(changes)
            || programs::UPLOADS.iter().any(|pattern| call.may_be(pattern));
        if sends && !local && !allowed {
            self.flag(Danger::Publishes);
        }
        let to_output = arguments.has("-O") && call.name == "wget";
        if (call.name == "wget" && !to_output) || call.is("curl -O|--remote-name") {
            let names = addresses
                .iter()
                .filter_map(|address| address.split('?').next()?.rsplit('/').next());
            for name in names.filter(|name| !name.is_empty()) {
                self.touch(&name.replace(UNKNOWN, "_"), Access::Write);
                written.push(name.to_owned());
            }
        }
        true
    }
}
