//! The ways in which people write secrets.

use super::*;

#[test]
fn tokens_with_a_known_prefix_are_masked() {
    let prefixes = "ghp_ github_pat_ glpat- sk- sk-ant- sk-proj- sk_live_ rk_test_ whsec_ xoxb- \
        AIza ya29. npm_ hf_ gsk_ xai- dop_v1_ shpat_ dckr_pat_ hvs. SG. lin_api_ sntrys_ re_ dapi";
    for prefix in prefixes.split(' ') {
        check(&format!("using «{prefix}{}», é", "a1B2".repeat(11)));
    }
    check(&format!("id «AKIA{}»", "A1".repeat(8)));
    check(&format!("sid «SK{}».", "a1".repeat(16)));
    check("«eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln» expired");
    check(&format!("«eyJhbGci{}.eyJzdWIiOiJtZSJ9.c2ln»", "a1B2".repeat(90)));
}

#[test]
fn variables_and_flags_are_masked() {
    check_lines(
        r#"
        STRIPE_KEY=«RANDOM»
        SECRET_KEY_BASE=«RANDOM» ENCRYPTION_KEY=«tulip» DB_PASS=«tulip» MYSQL_PWD=«tulip»
        API_KEY_OPENAI=«RANDOM» GITHUB_PAT=«RANDOM» TOKEN_2=«abc»
        DB_PASSWORD=«ab&RANDOM»
        DB_PASSWORD=«a;B9(x,7#é!»
        DB_PASSWORD=«$ecr3tWord»
        NPM_TOKEN=«abc» PGPASSWORD='«two words»' AWS_SECRET_ACCESS_KEY="«a/b»" make
        export API_TOKEN=«abc»&&make
        DB_PASS=«483920» MAPS_KEY=«blue-heron-nest» DB_PASSWORD="«my secret phrase»"
        A_PASSWORD=«ab(c)123» B_PASSWORD=«ab[c]123» C_PASSWORD=«abc,def» D_PASSWORD=«123»
        JSESSIONID=«RANDOM» SESSION_ID=«RANDOM»
        $env:API_KEY = "«tulip»"
        set "API_KEY=«tulip»"
        setx API_KEY «tulip»
        ENV DB_PASSWORD «tulip»
        ARG NPM_TOKEN=«tulip»
        - POSTGRES_PASSWORD=«tulip»
        PASSWORD=${DB_PASSWORD:-«tulip»}
        server --csrf_token «abc» --password=«hunter2» --api-key "«x1»" --port 1
        java -Ddb.password=«tulip» -jar a.jar
        ["--password", "«tulip»"]
        kubectl create secret generic a --from-literal=password=«tulip»
        aws configure set aws_secret_access_key «RANDOM»
        "#,
    );
}

#[test]
fn files_of_settings_are_masked() {
    check_lines(
        r#"
        password: «S3cretPw0x»
        db:⏎  password: «swordfish» # ours⏎  port: 1
        password: «123456»
        password: «Password1»
        POSTGRES_PASSWORD: «mysecretpassword»
        password: «abc.def123»
        <property value="«tulip»" name="password"/>
        password: '«two words»'
        {user: me, password: «hunter2», port: 1}
        password: |⏎  «hunter2»⏎port: 1
        - name: DB_PASSWORD⏎  value: «tulip»
        {"name": "API_TOKEN", "value": "«RANDOM»"}
        {"password": "«pw»", "apiKey":"«a\"b»", "port": 1}
        {"auths": {"a": {"auth": "«dXNlcjpTM2NyZXRQdzB4»"}}}
        client-key-data: «RANDOM==»
        password = «swordfish»
        secret = """«tulip»"""
        spring.datasource.password=«tulip»
        //registry.example.com/:_authToken=«RANDOM»
        _auth=«RANDOM=»
        machine example.com login me password «tulip»
        machine example.com⏎  login me⏎  password «tulip»
        db:5432:app:me:«tulip»
        requirepass «hunter2»
        <apiKey>«RANDOM»</apiKey> <password><![CDATA[«tulip»]]></password>
        <add key="ApiKey" value="«tulip»"/> <user password="«tulip»"/>
        <ns:Password Type="text">«tulip»</ns:Password> <name>password</name><value>«tulip»</value>
        variable "db_password" {⏎  default = "«tulip»"
        password: &shared «hunter2»
        <string name="api_key">«tulip»</string>
        <key>API_KEY</key>⏎  <string>«tulip»</string>
        "#,
    );
}

#[test]
fn passphrases_without_quotes_are_masked() {
    check_lines(
        r#"
        password: «correct horse battery»
        db:⏎  password: «my dog is called Rex» # ours⏎  port: 1
        - passphrase: «The quick brown fox»
        PASSPHRASE=«two words»⏎PORT=1
        export GPG_PASSPHRASE=«to be or not to be»
        +SMTP_PASS=«abcd efgh ijkl mnop»
        .env:3:DB_PASSWORD=«grüne Äpfel 4 ever!»
        [db]⏎password = «it's a long way» ; ours
        spring.datasource.password=«blue heron nest»
        SEED_PHRASE=«abandon ability able about above»
        ENV DB_PASSWORD «blue heron»
        Server=db;Password=«blue heron»;Database=app
        echo "DB_PASSWORD=«blue heron»" >> .env
        "A=1\nPASSPHRASE=«blue heron»\nB=2"
        Unlock it with the passphrase: «blue heron nest»
        {"passphrase": "«To be or not to be.»"}
        "#,
    );
    check("password: «blue heron»\r\nport: 1");
    check(&format!("password: «{}nest»\nport: 1", "blue heron ".repeat(40)));
}

#[test]
fn passwords_with_the_signs_of_a_substitution_are_masked() {
    check_lines(
        r#"
        password: «Xy7$(kL9mQ2»
        password: «Xy7$(kL9)»
        DB_PASSWORD=«pa$(ss)word» make
        DB_PASSWORD='«$(kL9)mQ2»' B_PASSWORD=«a&B$(9x» C_PASSWORD=«$!x9Kd2»
        {"password": "«Xy7$(kL9»", "secret": "«ab${9x!Q»", "apiKey": "«ab`c9Q»"}
        password: «ab`c9Q2»
        <password>«tu$(lip»</password>
        postgres://me:«Xy7$(kL9»@db/app
        mysql -p'«Xy7$(kL9)z»' app
        /cb?token=«k3J9x2Lq»&page=2
        "#,
    );
}

#[test]
fn literals_in_code_are_masked() {
    check_lines(
        r#"
        os.environ["AZURE_OPENAI_API_KEY"] = "«RANDOM»"
        api_key: str = "«RANDOM»"
        password: Optional[str] = '«tulip»'
        const API_KEY: &'static str = "«tulip»";
        var password string = "«tulip»"
        api_key: Annotated[str, Field()] = "«RANDOM»"
        Dim password As String = "«tulip»"
        public string Password { get; set; } = "«tulip»";
        password <- "«tulip»"
        std::string password{"«hunter2»"};
        get(url, cookies={"session": "«RANDOM»"})
        token := "«RANDOM»"
        char password[] = "«tulip»";
        #define WIFI_PASSWORD "«tulip»"
        'password' => '«tulip»',
        define('DB_PASSWORD', '«tulip»');
        os.getenv("SECRET_KEY", "«RANDOM»")
        process.env.JWT_SECRET || '«tulip»'
        api_key: SecretStr = SecretStr("«RANDOM»")
        const apiKey =⏎  "«RANDOM»";
        ENV['SECRET_KEY_BASE'] ||= '«tulip»'
        client.setPassword("«hunter2»")
        const stripeKey = `«RANDOM»`;
        connect(user="me", password=b"«tulip»")
        get(url, auth=("me", "«tulip»"))
        auth: { user: 'me', pass: '«tulip»' }
        CREATE USER me IDENTIFIED BY '«tulip»'; alter role me with password '«tulip»';
        "#,
    );
}

#[test]
fn headers_addresses_and_commands_are_masked() {
    check_lines(
        r#"
        curl -H 'Authorization: Bearer «abc.def»' localhost
        {"authorization": "Basic «dTpw==»", "csrfToken": "«0f8fad5b-d9cb-469f»"}
        Authorization: «RANDOM»
        X-Codeium-Csrf-Token: «abc»
        sent Bearer «RANDOM» twice
        Cookie: theme=dark; session=«abc»; id=«RANDOM»
        Set-Cookie: sid=«RANDOM»; Path=/; HttpOnly
        postgres://me:«p@ss:wörd»@db/app redis://:«pw»@db
        mongodb+srv://me:«a/b#c?d»@db.example.com/app
        https://«RANDOM»@example.com/me/app.git
        me:«tulip»@tcp(db:3306)/app
        Server=db;User Id=sa;Password=«S3cretPw2x»;Initial Catalog=app
        Driver=x;Uid=me;Pwd=«tulip»;
        AccountName=a;AccountKey=«RANDOM+/==»;EndpointSuffix=example.net
        host=db user=me password=«tulip» dbname=app
        /cb?access_token=«abcdefghijkl»&password=«pw»&page=2#t=«0f8fad5b-d9cb-469f»
        /maps?key=«RANDOM»&sig=«RANDOM%3D»
        curl -d 'password=«tulip»&user=me'
        https://hooks.slack.com/services/«T000/B000/RANDOM»
        curl -u admin:«RANDOM» https://x.test
        curl -s \⏎  --user 'me:«two words»' https://x.test
        curl.exe -u me:«tulip» https://x.test
        git push https://x-access-token:«RANDOM»@example.com/me/app
        curl -b 'session=«tulip»' https://x.test
        mysql -u me -p«tulip» app
        docker login -u me -p «tulip» && sshpass -p '«tulip»' ssh a
        redis-cli -h db -a «tulip» ping
        echo «tulip» | docker login --password-stdin
        The password is «hunter2» and the API key is «RANDOM»
        **Password:** «hunter2»
        "#,
    );
}

#[test]
fn secrets_are_found_under_escapes() {
    check_lines(
        r#"
        {"body": "{\"password\": \"«tulip»\", \"port\": 1}"}
        "{\"body\": \"{\\\"apiKey\\\":\\\"«tulip»\\\"}\"}"
        "A=1\nDB_PASSWORD=«tulip»\nB=2"
        next=%2Fcb%3Fpassword%3D«tulip»%26page%3D2
        &lt;password&gt;«tulip»&lt;/password&gt; {&quot;secret&quot;: &quot;«tulip»&quot;}
        \u003capiKey\u003e«tulip»\u003c/apiKey\u003e
        «ghp\_RANDOM»
        "#,
    );
    check("DB_\x1b[31mPASSWORD\x1b[m=«hunter2» make");
}

#[test]
fn a_long_value_is_masked_to_its_end() {
    let long = "a1B2".repeat(500);
    for form in ["A_TOKEN=«{}» b", "token: \"«{}»\"", "<secret>«{}»</secret>", "Cookie: a=«{}»; b"]
    {
        check(&form.replace("{}", &long));
    }
}

#[test]
fn private_keys_are_masked_whole_or_cut() {
    let line = "QUJD".repeat(16);
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
    check(&format!("a\n{begin}«\r\n{line}\r\nAB==\r\n»{end}\nb"));
    check(&format!(r#""{begin}«\n{line}\n»{end}\n""#));
    check(&format!("{begin}«\nweb | Proc-Type: 4\nweb | {line}\nweb | »{end}"));
    check(&format!("{begin}«\n{line}\n{line}»\ntest failed"));
    check(&format!("1: {begin}«\n2: {line}\n3: {line}»\ntest failed"));
    check(&format!("cut\n«{line}\nAB==\n»{end}"));
    check(&format!("starts_with(\"{begin}\") && ends_with(\"{end}\")"));
}

#[test]
fn a_field_is_masked_by_its_name() {
    assert_eq!(field("db_password", "tulip"), MASK);
    assert_eq!(field("token", "Comma"), "Comma");
    assert_eq!(field("command", "A_TOKEN=abc make"), "A_TOKEN=[REDACTED] make");
}
