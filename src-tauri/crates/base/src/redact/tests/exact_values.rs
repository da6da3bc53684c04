//! Values that are known, and so need no name or shape.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

#[test]
fn a_remembered_value_is_masked_plain_and_encoded() {
    remember("plain \"old\" tulip\n");
    check(r#"say «plain "old" tulip», "«plain \"old\" tulip»", ?a=«plain%20%22old%22%20tulip»"#);
    let encoded = BASE64_STANDARD.encode("me:plain \"old\" tulip");
    assert!(secrets(&encoded).contains(MASK));
}

#[test]
fn a_short_value_is_masked_only_as_a_word() {
    remember("qx7z");
    check("«qx7z» aqx7z");
}

#[test]
fn a_password_in_a_command_is_masked_in_its_output() {
    remember_secrets_in("DB_PASSWORD=crocus44 A_TOKEN=test make");
    check("denied for «crocus44» in test");
    remember_secrets_in("DB_PASSWORD=crocus55 migrate up");
    check("denied for «crocus55»");
}

#[test]
fn the_secrets_of_a_projects_env_files_are_masked_and_its_settings_stay() {
    let root = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write(".git/HEAD", "");
    write(".env", "\u{feff}SMTP_PASSWORD=marigold\r\n\r\nexport API_KEY = 'aster #1' # ours\r\n");
    write(
        "shop/.env.local",
        "DATABASE_URL=postgres://me:peony123@db/a\nWAREHOUSE=k3J9x2Lq8Zp4Vb7N",
    );
    write("shop/apps/web/prod.env", "not a setting\n# OLD_TOKEN=\"dahlia-77\"\nPORT=30001234");
    write(
        "shop/.env",
        "DB_NAME=inventory\nDB_PASSWORD=inventory\nPG_PASSWORD=postgres\nA_SECRET=dev",
    );
    write("shop/.env.example", "API_KEY=violet99");
    write("shop/node_modules/a/.env", "API_KEY=orchid99");
    remember_project(&root.path().join("shop"));
    check("«marigold» «aster #1» «peony123» «k3J9x2Lq8Zp4Vb7N» «dahlia-77»");
    check("30001234 inventory postgres dev violet99 orchid99");
}

#[test]
fn a_value_is_known_however_its_env_file_writes_it() {
    let lines = r#"
A_PASSWORD=begonia1	# after a tab
B_PASSWORD=begonia2#node ends it here
export C_PASSWORD=begonia3; export PORT=1
D_PASSWORD: begonia4
E_PASSWORD="be\"go\\nia\$5"
F_PASSWORD='begonia6\'
G_PASSWORD="begonia7
H_PASSWORD="begonia8" # the line above lacks its quote
I_PASSWORD="my secret begonia"
J_PASSWORD=a begonia must not be
K_PASSWORD='beg$(0nia'
SIGNING_KEY="-----BEGIN KEY-----
b3gOn1a9QmxTvLrZ
-----END KEY-----"
OTHER_KEY="-----BEGIN KEY-----\nb3gOn1a10mxTvLrZ\n-----END KEY-----\n"
GATEWAY_URL=https://rpc.example.com/v2/b3gOn1a11mxTvLrZkWc7
WAREHOUSE=blue-begonia-4471
GREENHOUSE=correct-begonia-battery-staple
DB_DATABASE=begonia_test_2026
LANG=en_US.UTF-8
"#;
    let project = tempfile::tempdir().unwrap();
    fs::write(project.path().join(".env"), lines).unwrap();
    remember_project(project.path());
    check(r#"«begonia1» «begonia2» «begonia3» «begonia4» «be"go\nia$5» «begonia6\» «begonia7»"#);
    check("«begonia8» «my secret begonia» «b3gOn1a9QmxTvLrZ» «b3gOn1a10mxTvLrZ»");
    check("«a begonia must not be» «beg$(0nia»");
    check("/v2/«b3gOn1a11mxTvLrZkWc7» «blue-begonia-4471» «correct-begonia-battery-staple»");
    check("begonia_test_2026 en_US.UTF-8 rpc.example.com -----BEGIN KEY-----");
}
