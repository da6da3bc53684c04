//! Tools and scripts that can destroy data, and the words that give them away.

/// Whatever they do is about a database.
pub const MIGRATION_TOOLS: &str = "prisma drizzle-kit alembic knex sequelize sequelize-cli typeorm
    typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm kysely db-migrate node-pg-migrate
    migrate-mongo graphile-migrate umzug zenstack sqlx diesel sea-orm-cli refinery goose migrate
    dbmate sql-migrate tern soda atlas flyway liquibase sqitch phinx aerich yoyo pgroll hasura
    mysqladmin dotnet-ef";
/// They manage what is hosted elsewhere, or a local copy of it.
pub const HOSTING_TOOLS: &str = "supabase firebase vercel netlify railway fly flyctl wrangler turso
    pscale neon neonctl convex sst render amplify appwrite upstash dokku bq influx minikube kind
    k3d vagrant ddev lando";
/// They have commands for the database among many others.
pub const FRAMEWORKS: &str =
    "rails artisan manage.py django-admin django flask mix console symfony ace
    sail spark yii cake drush wp";

/// Each operand names a script of the project.
pub const GOAL_RUNNERS: &[&str] =
    &["make|rake|gradle|gradlew|mvn|mvnw|sbt|npm-run-all|run-s|run-p|gulp|grunt|turbo|task"];
/// The next operand names a script of the project.
pub const SCRIPT_RUNNERS: &[&str] = &[
    "yarn workspace * run",
    "yarn workspace *",
    "npm|pnpm|yarn|bun|composer|lerna|nx|mise|moon run|run-script",
    "deno task",
    "cargo make|xtask",
    "node --run",
    "pnpm|yarn|bun|composer|just|invoke|inv|poe|mage",
];
pub const RUNNER_VALUED: &str = "-C -F -f -w -d -pl --filter --workspace --prefix --cwd --dir
    --directory --file --justfile --tests --env-file";

/// Programs from packages that a script runner starts when it is given just their name.
pub const PACKAGE_BINARIES: &str = "rimraf del-cli trash changeset lerna semantic-release gh-pages
    kill-port node tsx ts-node dotenv cross-env turbo nx eas";

/// After one of these, the operands name something new, or tests.
pub const NAMING_COMMANDS: &str = "new create make generate g revision add test init dev
    makemigrations startapp make:* *:make *:generate migration:create *.gen.* help";
/// With one of these options, a tool changes nothing.
pub const REHEARSALS: &str = "--help --dry-run --pretend --sql";

/// Words that say enough by themselves.
pub const DESTRUCTIVE_WORDS: &str = "reset drop push wipe purge nuke truncate flush erase destroy
    downgrade rollback dropdb resetdb dropall cleardb wipedb dbpush dbreset dbdrop";
/// Words that show one of those to be about something else, as in `test:drag-and-drop`.
pub const HARMLESS_WORDS: &str = "test tests spec lint pre cache css drag password notification
    notifications";

/// Words that are destructive beside one of [`DATABASE_WORDS`].
pub const UNDOING_WORDS: &str = "clean cleanup clear delete remove rm recreate rebuild restore
    refresh fresh down undo redo revert prune replant zero empty sync force overwrite";
/// Words that are destructive to a hosting tool.
pub const REMOVING_WORDS: &str = "delete remove rm down restore";
/// Words that aim at a live database, beside one of [`DATABASE_WORDS`].
pub const LIVE_WORDS: &str = "deploy prod production remote";
pub const DATABASE_WORDS: &str = "db database databases schema tables migrate migration migrations
    seed seeds prisma drizzle alembic ecto flyway liquibase postgres mysql mongo sqlite supabase
    volumes";
/// Words that are destructive beside one of [`RECORD_WORDS`]. To clean data is not.
pub const DELETING_WORDS: &str = "delete clear";
pub const RECORD_WORDS: &str = "data users records rows uploads";

/// Tasks of Rails that load over what is in the database, wherever they stand among others.
pub const LOADING_TASKS: &str = "db:setup db:schema:load db:structure:load db:fixtures:load";

/// Calls that destroy data though none of their words says so.
pub const DESTROYING: &[&str] = &[
    "dropdb|dropuser|pg_dropcluster|pg_resetwal",
    "pg_restore -c|--clean",
    "mongorestore|mongoimport --drop",
    "redis-cli|valkey-cli flushall|flushdb|del|unlink",
    // The shadow database is emptied first, and agents give it the real one's address.
    "prisma --force-reset|--accept-data-loss|--shadow-database-url",
    "hasura migrate --down|--goto",
    // It offers to reset a database that has drifted, and a piped `y` accepts.
    "prisma migrate dev !--create-only",
    "rails|rake db:migrate version=*",
    "manage.py|django-admin migrate * 0*",
    "console doctrine:fixtures:load !--append",
    "console doctrine:schema:update --force",
    "atlas schema apply",
    "dotnet ef database drop",
    "dotnet ef database update *",
    "dotnet-ef database update *",
    "dotnet ef migrations remove --force|-f",
    "update-database -migration|-targetmigration",
    "dbt --full-refresh",
    "wp db import",
    "supabase stop --no-backup",
    "firebase database:set|database:update|auth:import",
    "convex import --replace|--replace-all",
    "wrangler d1|kv*|r2 --remote",
    "terraform|tofu state rm|push",
    "terraform|tofu workspace delete",
    "pulumi stack|state rm|delete",
    "terragrunt|cdktf apply|destroy|deploy|run-all",
    "etcdctl del",
    "mc rm|rb",
    "kafka-topics|kafka-topics.sh --delete",
    "rabbitmqctl reset|force_reset|purge_queue|delete_*",
    "celery purge",
    "zfs|zpool destroy|rollback",
    "adb shell pm clear",
];

/// Calls that show or set the secrets of a hosted project.
pub const HOSTED_SECRETS: &[&str] = &[
    "railway variables|variable|vars|var|run|shell|connect|ssh|login",
    "vercel env|secrets|secret|pull",
    "netlify env:*",
    "fly|flyctl secrets|tokens|ssh|console|sftp",
    "fly|flyctl auth token",
    "wrangler secret|secret:bulk|secrets-store",
    "wrangler pages|versions secret",
    "wrangler auth token",
    "supabase secrets",
    "supabase projects api-keys",
    "firebase functions:secrets:*|functions:config:*|apphosting:secrets:*|auth:export|login:ci",
    "eas env:*|secret:*|credentials",
    "convex|amplify|deployctl|koyeb|encore|modal|sst env|secret|secrets",
    "kamal secrets",
    "dokku config|config:*",
    "neon|neonctl connection-string|cs",
    "turso db|group tokens",
    "turso auth token|api-tokens",
    "pscale password|service-token",
    "stripe config --list",
    "doppler secrets|configure",
    "infisical secrets|export",
    "dotenvx get|set|decrypt|keypair",
    "dotenv-vault pull|push|keys|decrypt",
    "sops|ansible-vault|chamber|gopass|aws-vault",
    "rails credentials:*|secrets:*",
    "dotnet user-secrets list|set|remove|clear",
    "pulumi --show-secrets|--secret",
    "pulumi config get",
    "terraform|tofu output|show -json|-raw",
    "terraform|tofu state pull",
    "helm get values|all",
];

/// Calls that start a new project over the files in a folder.
pub const OVERWRITING: &[&str] = &[
    "npm|pnpm|yarn|bun create --overwrite|--force|-f",
    "npm|pnpm|yarn|bun init --overwrite",
    "create-*|degit|tiged|giget --overwrite|--force|--force-clean|-f",
    "rails|laravel|dotnet|ng|nuxi|nuxt|flutter|vue|hugo new|init|create --force|-f|--overwrite",
    "cookiecutter -f|--overwrite-if-exists",
    "expo prebuild --clean",
];

/// A file of statements with one of these in its name replaces what is in the database.
pub const DUMP_WORDS: &str = "dump backup restore";
/// Their arguments and input may be statements.
pub const DATABASE_CLIENTS: &str = "psql pgcli mysql mycli mariadb sqlite3 sqlite litecli duckdb
    sqlcmd invoke-sqlcmd sqlplus usql mongo mongosh redis-cli valkey-cli clickhouse
    clickhouse-client cqlsh cypher-shell cockroach snowsql sqlite-utils";
