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
