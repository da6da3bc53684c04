//! A small git repository whose test really fails. It needs only `make` and `sh`.

use std::fs;
use std::path::PathBuf;

use crate::Sandbox;

/// The file of [`Sandbox::failing_project`] that has the bug.
pub const SOURCE_FILE: &str = "leap.sh";

/// Contents for [`SOURCE_FILE`] that mend 1900 and break 2000.
pub const WRONG_FIX: &str = "\
# Succeeds if the year $1 has a 29 February.
is_leap() {
  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]
}
";

/// Contents for [`SOURCE_FILE`] that pass.
pub const RIGHT_FIX: &str = "\
# Succeeds if the year $1 has a 29 February.
is_leap() {
  [ $(($1 % 400)) -eq 0 ] || { [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]; }
}
";

/// What `make test` prints for the project as it starts.
pub const FIRST_FAILURE: &str = "FAIL 1900: expected common, got leap";

/// What `make test` prints after [`WRONG_FIX`].
pub const WRONG_FIX_FAILURE: &str = "FAIL 2000: expected leap, got common";

const BUG: &str = "\
# Succeeds if the year $1 has a 29 February.
is_leap() {
  [ $(($1 % 4)) -eq 0 ]
}
";

const TEST: &str = r#". ./leap.sh

status=0
expect() {
  if is_leap "$1"; then got=leap; else got=common; fi
  if [ "$got" = "$2" ]; then
    echo "ok   $1"
  else
    echo "FAIL $1: expected $2, got $got"
    status=1
  fi
}

expect 2023 common
expect 2024 leap
expect 1900 common
expect 2000 leap
exit $status
"#;

const MAKEFILE: &str = ".PHONY: test\ntest:\n\t@sh test.sh\n";

impl Sandbox {
    /// Creates the repository `~/projects/<name>` with one commit, in which `make test` fails.
    pub fn failing_project(&self, name: &str) -> PathBuf {
        let project = self.home().join("projects").join(name);
        fs::create_dir_all(&project).expect("the project's folder");
        for (file, text) in [(SOURCE_FILE, BUG), ("test.sh", TEST), ("Makefile", MAKEFILE)] {
            fs::write(project.join(file), text).expect("a file of the project");
        }
        let git = |arguments: &[&str]| {
            let output = self.command("git").current_dir(&project).args(arguments).output();
            let output = output.expect("git, which the tests need");
            assert!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr));
        };
        git(&["init", "--initial-branch=main"]);
        git(&["config", "user.name", "Perigee testkit"]);
        git(&["config", "user.email", "testkit@example.invalid"]);
        git(&["add", "."]);
        git(&["commit", "--message=Tell leap years from common ones"]);
        project
    }
}
