use serde_json::json;

use super::*;

fn masked(bodies: &[Value]) -> (Vec<Value>, Vec<(MaskKind, usize)>) {
    let identity = Identity { home: "/data/ada".into(), host_name: Some("tern.local".into()) };
    let mut details = Details::new(&identity);
    for body in bodies {
        details.learn(&[], body);
    }
    let mut mask = Mask::new(details).unwrap();
    let calls = bodies.iter().map(|body| Call { response: Some(body.clone()), ..Call::default() });
    let bodies = calls.flat_map(|call| mask.call(call).response).collect();
    (bodies, mask.report().iter().map(|masked| (masked.kind, masked.count)).collect())
}

#[track_caller]
fn check(body: impl Into<Value>, expected: impl Into<Value>) {
    assert_eq!(masked(&[body.into()]).0, [expected.into()]);
}

#[test]
fn home_folders_of_every_system_are_masked() {
    check(
        "cat /home/bob/a /Users/bob.b/c file:///home/bob.",
        "cat [HOME]/a [HOME]/c file://[HOME].",
    );
    check(r#"C:\Users\Bob Ray\a "c:\\Users\\bob\\b""#, r#"[HOME]\a "[HOME]\\b""#);
    check("file:///c%3A/Users/bob/a /mnt/c/Users/bob", "file:///[HOME]/a [HOME]");
    check(r"a\n/home/bob /data/ada/src", r"a\n[HOME] [HOME]/src");
}

#[test]
fn the_user_and_the_host_are_masked_as_words() {
    check("ada@tern:~$ Ada's canada tern.local", "[USER]@[HOST]:~$ [USER]'s canada [HOST]");
    check(json!(["by bob", "/home/bob/.gemini/x"]), json!(["by [USER]", "[HOME]/.gemini/x"]));
    check(r"to\nb.c+d@mail.example.org.", r"to\n[EMAIL].");
}

#[test]
fn text_within_a_binary_body_is_masked() {
    check(hex::encode(b"\xff\x09/home/bob\xfe"), hex::encode(b"\xff\x09[HOME]\xfe"));
}

#[test]
fn code_and_the_structure_of_a_call_stay() {
    let text = "import './home/page'; src/home/x git@github.com:a/b react@18.2.0";
    check(text, text);
    let site = "logo@2x.png icon@3x.webp /home/settings /Users/42 <a href=\"/home/orders\">";
    check(site, site);
    let image = format!("{0}/ada+{0}", "A".repeat(300));
    check(&*image, &*image);
    let turn = json!({"contents": [{"role": "user", "args": {"project": "api", "name": "f"}}]});
    check(json!([turn, "/home/user/.gemini"]), json!([turn, "[HOME]/.gemini"]));
}

#[test]
fn what_a_late_call_gives_away_is_masked_everywhere_and_counted_once() {
    let early = json!({"Bob Ray of calm-sea-7": "id-42", "/home/a": 1, "/home/b": 2});
    let user = json!({"name": "Bob Ray", "email": "b@example.com"});
    let late =
        json!({"project": "calm-sea-7", "user": user, "instanceId": "id-42", "password": "pw"});
    let (bodies, report) = masked(&[early.clone(), early, late]);
    assert_eq!(
        bodies[1],
        json!({"[NAME] of [PROJECT]": "[INSTANCE]", "[HOME]": 1, "[HOME] (2)": 2})
    );
    let user = json!({"name": "[NAME]", "email": "[EMAIL]"});
    assert_eq!(
        bodies[2],
        json!({"project": "[PROJECT]", "user": user, "instanceId": "[INSTANCE]", "password": "[REDACTED]"})
    );
    use MaskKind::*;
    assert_eq!(
        report,
        [(Secret, 1), (Email, 1), (Name, 2), (HomeFolder, 2), (Project, 2), (InstanceId, 1)]
    );
}

#[test]
fn a_secret_that_is_split_between_events_is_masked() {
    let stream = |pieces: [&str; 2]| {
        json!(pieces.map(|text| json!({"candidates": [{"content": {"parts": [{"text": text}]}}]})))
    };
    check(stream(["Use ghp_abcdefghij", "0123456789."]), stream(["Use [REDACTED].", ""]));
    check(stream(["Not", "hing."]), stream(["Not", "hing."]));
}

#[test]
fn a_password_in_a_file_of_settings_is_masked_and_code_stays() {
    check(r#"{"password": "tulip", "port": 1}"#, r#"{"password": "[REDACTED]", "port": 1}"#);
    check(r#"{\"apiKey\":\"tulip\"}"#, r#"{\"apiKey\":\"[REDACTED]\"}"#);
    check("db:\r\n  password: hunter2\r\n", "db:\r\n  password: [REDACTED]\r\n");
    let code = "password: string\nsecret: Uint8Array;\npassword = sha256(x)\napi_key: \"${KEY}\"";
    check(code, code);
}

#[test]
fn a_secret_that_one_place_names_is_masked_in_the_others() {
    check(
        json!(["mysql -ptulip4ever", "A_TOKEN=test\nDB_PASSWORD=tulip4ever\n", "test"]),
        json!(["mysql -p[REDACTED]", "A_TOKEN=[REDACTED]\nDB_PASSWORD=[REDACTED]\n", "test"]),
    );
    check(
        json!(["I used tulip4ever.", {"password": "tulip4ever"}]),
        json!(["I used [REDACTED].", {"password": "[REDACTED]"}]),
    );
}

#[test]
fn the_env_file_of_the_folder_in_which_a_command_ran_is_known() {
    let project = tempfile::tempdir().unwrap();
    std::fs::write(project.path().join(".env"), "MAIL_PASSWORD=snowdrop").unwrap();
    let (bodies, _) = masked(&[json!("tried snowdrop"), json!({"Cwd": project.path()})]);
    assert_eq!(bodies[0], "tried [REDACTED]");
}
