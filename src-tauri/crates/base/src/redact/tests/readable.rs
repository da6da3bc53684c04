//! What has to stay as it is.

use super::*;

#[test]
fn test_output_stays_readable() {
    check_lines(
        r#"
        assert '/reset?token=abc' == '/reset?token=abd'
        API_TOKEN=undefined DB_PASSWORD=None postgres://me:undefined@db
        expected token: Ident, found token=Comma
        commit 9fceb02d0ae598e95dc970b74767f19372d61af8 MAX_TOKENS=4096
        id: 0f8fad5b-d9cb-469f-a165-70867728950e cache_key=9fceb02d0ae598e95dc970b7
        http://localhost:3000/@vite/client git@example.com:me/app.git logo@2x.png /home/settings
        task-runner-with-a-very-long-name: Bearer authentication failed
        the --token option is required; --password <PASSWORD>; --password-stdin x
        --- PASS: TestLogin2Factor (0.00s) pass: 12 fail=0
        test_password: FAILED
        {"password": "password too short"} GIT_CONFIG_KEY_0=credential.helper
        src/auth/password.rs:12:5: invalid password: too short
        cat: /etc/passwd: denied
        PWD=/home/me/app SSH_KEY=~/.ssh/id_ed25519 TOKEN_URL=https://example.com/v2 SORT_KEY=name
        docker run -u 1000:1000 -p 5432:5432 mysql -p
        "#,
    );
}

#[test]
fn code_stays_readable() {
    check_lines(
        r#"
        assert password == "x" and API_TOKEN=="y"; let token = lexer.next_token_v2();
        max_tokens = 100
        password: str
        password: Optional[str] = None
        password: SecretStr
        secret: Uint8Array;
        token = get_token()
        password = sha256(x)
        password = os.getenv("DB2_PASSWORD")
        password:⏎  type: string
        self.password = password
        password: hashedPassword
        password = form.password1
        login(user=user, password=password2, api_key=settings.key, token=tokens[0])
        fn login(password: &str, api_key: Option<String>, secret: &[u8; 32])
        { password: req.body.password, key: "Enter", token: "identifier" }
        print("password: " + password + "!"); input('Password: ')
        {"password": "Password is required", "secret": "", "credentials": "same-origin"}
        ["username", "password", "email"] ["DB_PASSWORD", "DB_USER"]
        api_key: "${KEY}"
        password: ${{ secrets.PASSWORD }}
        headers = {"Authorization": f"Bearer {token}"}
        API_KEY=your_api_key_here SECRET_KEY=os.environ["A"]
        Vec<Token> <password> <label for="password">Password</label>
        hf_hub_download npm_package_version sk-learn re_compile_with_a_long_name_of_many_words
        "#,
    );
}

#[test]
fn variables_substitutions_and_the_next_command_stay() {
    check(r#"API_TOKEN="$(cat key)" A_TOKEN=$OTHER B_TOKEN=`id` C_TOKEN=«x»;make"#);
    check("A_TOKEN=«x»&./wipe B_TOKEN=«x»|sh C_TOKEN=«x»>/dev/sda D_TOKEN= reboot");
    check(r#"echo 'password="'a; rm -rf ~; echo '"'"#);
}

#[test]
fn prose_code_and_commands_after_a_secrets_name_are_no_passphrase() {
    check_lines(
        r#"
        password: too short
        password: The password to sign in with.
        secret: the key that signs cookies
        password: at least 8 characters
        Enter passphrase: Bad passphrase, try again
        Forgot your password: click here
        password: string | null
        password: input as Secret
        password = await prompt
        password = given or fallback
        password = first if ready else second
        password = prefix + suffix
        {"passphrase": "Enter a passphrase"}
        DB_PASSWORD=«tulip» make test
        DB_PASSWORD=«tulip» ./deploy now
        DB_PASSWORD=«tulip» deploy --all
        password: $(DB_PASSWORD)
        password: $(dbPassword)
        A_TOKEN=test-$(date +%s) B_TOKEN="$(<key)" C_TOKEN=sk-${KEY} D_TOKEN=$$OTHER
        password = $("input").val()
        password = page.$(selector)
        "#,
    );
}

#[test]
fn a_command_to_approve_shows_all_that_it_runs() {
    let marks = regex::Regex::new("«.*?»").unwrap();
    for marked in [
        "DB_PASSWORD=«tulip» wipe everything",
        "DB_PASSWORD=«ab»$(wipe)«c9» make",
        "DB_PASSWORD=«ab»`wipe` make",
        "DB_PASSWORD='«Xy7$(kL9)z»' make",
        "echo 'PASSPHRASE=«blue heron»' > .env",
        "cat > .env <<EOF\nPASSPHRASE=«blue heron»\nEOF\nPASSPHRASE=«tulip» wipe all",
    ] {
        let expected = marks.replace_all(marked, MASK);
        assert_eq!(secrets_of_command(&marked.replace(['«', '»'], "")), expected);
        assert_eq!(secrets(&expected), expected, "masking again on the way out");
    }
}
