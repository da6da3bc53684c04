//! Where calls say who the user is.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PersonalDetail {
    Project,
    Name,
    HostName,
    InstanceId,
}

/// In a home folder. A path to one shows whose home it is.
pub const OWN_FOLDERS: [&str; 2] = [".gemini", ".antigravity"];

/// The argument of `run_command` that names the folder in which the command runs.
pub const WORKING_FOLDER_ARGUMENT: &str = "Cwd";

/// What the string under a key or header is. `beside_email` tells a person's `name` from a tool's.
pub fn personal(key: &str, beside_email: bool) -> Option<PersonalDetail> {
    match key.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        "project" | "projectid" | "cloudaicompanionproject" | "xgooguserproject" => {
            Some(PersonalDetail::Project)
        }
        "givenname" | "familyname" => Some(PersonalDetail::Name),
        "name" | "displayname" | "picture" | "id" if beside_email => Some(PersonalDetail::Name),
        "hostname" => Some(PersonalDetail::HostName),
        "instanceid"
        | "unleashinstanceid"
        | "connectionid"
        | "unleashconnectionid"
        | "installationid"
        | "devicefingerprint"
        | "userid" => Some(PersonalDetail::InstanceId),
        _ => None,
    }
}
