//! The vocabulary of `docker` and `podman`.

/// Calls that go on with options, a container or an image, and a command.
pub const RUNNERS: &[&str] = &[
    "docker|podman|nerdctl|docker-compose|podman-compose exec|run",
    "docker|podman|nerdctl compose|container exec|run",
];

pub const SHORT_VALUED: &str = "-a -c -e -h -l -m -p -u -v -w";
/// The long options that take no value.
pub const SWITCHES: &str = "-- --rm --detach --interactive --tty --no-TTY --no-tty --privileged
    --init --read-only --publish-all --no-deps --service-ports --use-aliases --build --quiet
    --quiet-pull --quiet-build --remove-orphans --no-healthcheck --oom-kill-disable --sig-proxy
    --disable-content-trust --replace --rmi --latest --env-host --no-hosts --dry-run
    --use-api-socket --help";

/// Stands for the folder in which a container starts.
pub const FOLDER: &str = "/container";
