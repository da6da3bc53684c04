//! Calls that need a person whatever their other arguments are.

use super::data;
use crate::danger::Danger;

pub const DANGERS: &[(Danger, &[&str])] = &[
    (Danger::ChangesPerigee, PERIGEE),
    (Danger::Privilege, PRIVILEGE),
    (Danger::Publishes, PUBLISHING),
    (Danger::Deletes, DELETING),
    (Danger::Deletes, data::OVERWRITING),
    (Danger::DestroysData, data::DESTROYING),
    (Danger::Discards, DISCARDING),
    (Danger::RewritesHistory, REWRITING),
    (Danger::ShowsSecrets, SECRETS),
    (Danger::ShowsSecrets, data::HOSTED_SECRETS),
    (Danger::ChangesMachine, MACHINE),
    (Danger::ReachesMachine, REMOTE),
    (Danger::Kills, KILLING),
];

/// Calls that the patterns below would catch, but that only look.
pub const EXCEPTIONS: &[&str] = &[
    "git clean|rm -n|--dry-run !-e|--no-dry-run",
    "git rm --cached",
    "git restore --staged|-S !--worktree|-W",
    "git rebase --abort|--continue",
    "git config --get|--get-all|--list|-l",
    "git config *.* $ !--unset*|--remove-section",
    "gh pr|issue|run|release|repo|workflow list|view|status|diff|checks|checkout|watch|clone",
    "gh auth status !-t|--show-token",
    "npm|pnpm|cargo publish --dry-run !--no-dry-run",
    "npm|pnpm ls|list|root|outdated",
    "kill -0 !-9|-s",
    "crontab -l !-r|-e",
    "systemctl status|is-active|is-enabled|list-*|show",
    "nc -z",
    "git push --dry-run !--no-dry-run",
    "gh|glab|aws|gcloud|az --help",
    "make -n|--dry-run",
    "brew services list|info",
    "set-executionpolicy process -scope",
    "set-executionpolicy * process -scope",
];

const PERIGEE: &[&str] = &[
    "perigee loop approve|deny|start|resume|cancel|pause|undo|note",
    "perigee loop accept|again|delete|commit|pr",
    "perigee init",
    "perigee ide accept|relaunch",
    "perigee settings|config set|edit|reset",
    "perigee trace install|uninstall",
    "perigee guard off|verify|policy",
    "perigee plugin uninstall",
    "perigee uninstall",
    "agy plugin disable|uninstall",
];

const PRIVILEGE: &[&str] = &[
    "sudo|sudoedit|doas|su|pkexec|run0|runas|gsudo|runuser|chroot|nsenter|setcap|visudo|takeown",
    "start-process|start -verb*",
    "chmod *+s|4755|2755|6755|4777",
    "docker|podman --privileged",
    "osascript",
];

const PUBLISHING: &[&str] = &[
    "git push|send-email|send-pack",
    "git lfs|subtree|svn push|dcommit",
    "hg|jj push",
    "svn commit|ci",
    "npm|pnpm|yarn|bun|lerna|changeset publish|unpublish|deprecate|dist-tag|owner|access",
    "yarn npm publish",
    "npm|pnpm|yarn|bun run|run-script deploy*|publish*|release|release:*",
    "pnpm|yarn|make|just|task|rake deploy*|publish*|release:*",
    "pnpm|yarn|rake release",
    "deploy|deploy.*|publish|publish.*|release.sh|semantic-release|release-it|gh-pages|goreleaser|np",
    "cargo publish|yank|owner|release",
    "twine|poetry|uv|hatch|flit|pdm|deno|jsr|vsce|ovsx|cabal|stack|conan upload|publish",
    "python setup.py upload|register",
    "hf|huggingface-cli upload*",
    "fastlane deliver|pilot|supply|release|beta|deploy",
    "cap * deploy*",
    "gem|nuget|pod|helm push|yank|trunk",
    "dotnet nuget push|delete",
    "dart|flutter pub publish",
    "mix hex.publish",
    "publish-module|send-mailmessage|sendmail|mail|ngrok|cloudflared|ansible|ansible-playbook",
    "docker|podman push",
    "docker|podman image|compose|manifest push",
    "docker|podman --push",
    "gh|glab pr|mr|issue|release|repo|gist|workflow|run|label|secret|variable|ssh-key",
    "gh|glab api -X|--method|-f|-F|--field|--raw-field|--input",
    "vercel|surge $",
    "vercel --prod",
    "vercel|netlify|firebase|fly|flyctl|wrangler|serverless|sls|cdk|sam|railway|deno|eas|amplify|kamal|sst|convex
        deploy|publish|up|destroy|remove|submit|promote",
    "wrangler pages|functions deploy",
    "supabase db|functions push|deploy",
    "terraform|tofu|pulumi apply|destroy|import|up",
    "kubectl|oc apply|create|delete|patch|replace|scale|rollout|edit|drain|exec|cp|set|run",
    "helm install|upgrade|uninstall|rollback|delete",
    "aws|gcloud|gsutil|az|heroku|doctl|rclone|s3cmd *",
];

/// Goals that publish, wherever they stand among the arguments of these build tools.
pub const BUILD_TOOLS: &str = "make mvn mvnw gradle gradlew sbt lein just task rake";
pub const PUBLISHING_GOALS: &str = "deploy publish* *:publish* push release:perform";

const DELETING: &[&str] = &[
    "cmake -E rm|remove|remove_directory",
    "git clean|rm",
    "git worktree remove --force|-f",
    "rsync --delete*|--del|--remove-source-files",
    "robocopy /mir|/purge|/mov|/move",
    "tar --remove-files",
    "mkfs|wipefs|fdisk|parted|diskpart|format-volume|clear-disk|clear-recyclebin",
    "format *:",
    "diskutil erase*|partition*",
    "docker|podman system|volume|image|container|builder prune|rm",
    "docker|podman rm|rmi",
    "docker|podman volume|container|image remove",
    "docker|podman compose down|rm -v|--volumes",
    "docker|podman compose up -V|--renew-anon-volumes",
    "docker-compose|podman-compose|sail down|rm -v|--volumes",
    "docker-compose|podman-compose up -V|--renew-anon-volumes",
    "podman system reset",
    "podman machine rm|reset",
    "colima|limactl|multipass delete",
    "gio trash|remove",
];

const DISCARDING: &[&str] = &[
    "git restore",
    "git checkout --|-f|--force|--ours|--theirs|-p",
    "git checkout .|./*|:/|*/ !-b",
    "git checkout * * !-b|-B|-t|--track",
    "git switch -f|--force|--discard-changes",
    "git reset --hard|--merge",
    "git submodule deinit|update -f|--force",
    "git stash drop|clear",
    "git checkout-index|read-tree -f|--force|--reset",
    "hg purge|revert|strip",
];

const REWRITING: &[&str] = &[
    "git rebase|filter-branch|filter-repo|replace|prune|update-ref",
    "git commit --amend|--amen",
    "git pull -r|--rebase",
    "git fetch -f|--force",
    "git fetch * +*",
    "git reset --soft|--keep",
    "git reset *~*|*^*|*@{*|origin/*|upstream/*|main|master|orig_head",
    "git branch -D|-M|-f|--force",
    "git checkout -B",
    "git switch -C|--force-create",
    "git tag -d|--delete|-f|--force",
    "git reflog expire|delete",
    "git gc --prune",
    "git-filter-repo|bfg",
];

const SECRETS: &[&str] = &[
    "env|printenv|export|declare|typeset $",
    "security *-password|dump-keychain|export|*-keychain|import",
    "secret-tool|keyring|keyctl|pass|op|bw|vault|cmdkey|vaultcmd|get-credential|get-secret",
    "ssh-add|ssh-keygen|passwd",
    "gpg --export-secret*|-d|--decrypt",
    "git credential*",
    "gh|glab auth",
    "npm|pnpm|yarn|cargo|docker|podman login|logout|adduser|token",
    "kubectl get|describe secret*",
    "kubectl config view",
    "npm|pnpm|yarn config get *_auth*|*token*",
];

const MACHINE: &[&str] = &[
    "npm|pnpm|yarn|bun install|i|add|remove|rm|uninstall|un|update|up|upgrade -g|--global|--location",
    "npm|pnpm|yarn|bun link $",
    "npm|pnpm|yarn|pip config set|delete|unset|edit !--location=project",
    "yarn|composer|dart global",
    "pip install|uninstall --user|--break-system-packages|--system",
    "uv pip --system",
    "uv tool|python|self install|uninstall|upgrade|update",
    "pipx|cargo|go|gem|deno|cpanm|luarocks install|uninstall|binstall",
    "go env -w",
    "dotnet tool -g|--global",
    "make|ninja|meson install|uninstall",
    "cmake --install",
    "python setup.py install",
    "rustup default|self|update|install|uninstall",
    "rustup toolchain|target|component install|uninstall|add|remove",
    "nvm|fnm|volta|pyenv|rbenv|asdf|sdk install|uninstall|global|default",
    "conda|mamba|micromamba install|create|remove|uninstall|update|init",
    "conda|mamba|micromamba env create|remove|update",
    "playwright install-deps",
    "playwright --with-deps",
    "apt|apt-get|dnf|yum|zypper|apk|brew|port|snap|flatpak|winget|choco|scoop
        install|reinstall|uninstall|remove|autoremove|purge|upgrade|dist-upgrade|update|add|del|tap|link|services",
    "pacman -S|-R|-U",
    "dpkg|rpm -i|-r|-P|-U|-e|--install|--remove|--purge",
    "git config --global|--system",
    "git config core.hookspath|core.fsmonitor|core.sshcommand|core.pager|core.editor|alias.*|credential*",
    "git remote set-url|remove|rm",
    "crontab|at|schtasks|launchctl|systemctl|systemd-run|service|setx|msiexec|bcdedit|netsh|chsh",
    "mount|umount|iptables|nft|ufw|modprobe|useradd|userdel|usermod|groupadd|csrutil|spctl",
    "sysctl -w",
    "defaults write|delete",
    "reg add|delete|import",
    "net user|localgroup|stop|start",
    "sc create|config|delete|stop|start",
    "set-executionpolicy|set-itemproperty|new-itemproperty|remove-itemproperty|install-module|install-package|register-scheduledtask",
    "new-service|set-service|*-mppreference",
    "code|antigravity --install-extension|--uninstall-extension",
];

const REMOTE: &[&str] = &[
    "ssh|scp|sftp|ftp|lftp|telnet|mosh|nc|ncat|netcat|socat|ssh-copy-id|sshpass|enter-pssession",
    "invoke-command -computername|-session",
    "certutil -urlcache",
    "bitsadmin|start-bitstransfer|mshta",
];

const KILLING: &[&str] = &[
    "kill|pkill|killall|xkill|kill-port|fkill|taskkill|tskill|stop-process|stop-service",
    "shutdown|reboot|halt|poweroff|logoff|stop-computer|restart-computer|restart-service",
    "init 0|6",
    "fuser -k",
    "docker|podman kill",
    "tmux kill-*",
    "wsl --shutdown|--terminate|--unregister",
];
