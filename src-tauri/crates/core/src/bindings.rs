//! Keeps the window's TypeScript types, `ui/src/lib/bindings.ts`, equal to the Rust ones.

use std::any::TypeId;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use perigee_trace::{Call, Overview};
use ts_rs::{Config, TS, TypeVisitor};

use crate::history;
use crate::tray::{Choice, Desktop, Snapshot};
use crate::{Project, RelaunchPlan, RelaunchRequest, Run, RunRequest, WindowStatus};

const UPDATE: &str = "UPDATE_BINDINGS=1 cargo test --workspace --lib bindings";

/// The declarations of some types and of all that they mention.
#[derive(Default)]
struct Declarations {
    seen: HashSet<TypeId>,
    sorted: BTreeSet<String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only types that we declare have a path.
        if T::output_path().is_some() && self.seen.insert(TypeId::of::<T>()) {
            self.sorted.insert(T::decl(&Config::default().with_large_int("number")));
            T::visit_dependencies(self);
        }
    }
}

fn typescript() -> String {
    let mut all = Declarations::default();
    all.visit::<crate::AgentInfo>();
    all.visit::<crate::BridgeSession>();
    all.visit::<crate::FileDiff>();
    all.visit::<crate::UndoPlan>();
    all.visit::<crate::UndoRequest>();
    all.visit::<crate::Diagnosis>();
    all.visit::<crate::Settings>();
    all.visit::<Call>();
    all.visit::<Choice>();
    all.visit::<Desktop>();
    all.visit::<history::Conversation>();
    all.visit::<history::DropReport>();
    all.visit::<history::DropRequest>();
    all.visit::<history::Found>();
    all.visit::<history::Listed>();
    all.visit::<history::Page>();
    all.visit::<history::Period>();
    all.visit::<history::Progress>();
    all.visit::<history::Usage>();
    all.visit::<crate::install::Editors>();
    all.visit::<crate::install::Removal>();
    all.visit::<crate::install::UninstallPlan>();

    all.visit::<Overview>();
    all.visit::<crate::Export>();
    all.visit::<crate::Listing>();
    all.visit::<crate::quota::QuotaSeries>();
    all.visit::<Project>();
    all.visit::<RelaunchPlan>();
    all.visit::<RelaunchRequest>();
    all.visit::<crate::Receipt>();
    all.visit::<Run>();
    all.visit::<crate::Task>();
    all.visit::<crate::Typical>();
    all.visit::<crate::RunDefaults>();
    all.visit::<RunRequest>();
    all.visit::<Snapshot>();
    all.visit::<WindowStatus>();

    let mut text = format!("// Generated from the Rust types. To update it: {UPDATE}\n");
    for declaration in all.sorted {
        text += &format!("\nexport {declaration}\n").replace(" \n", "\n");
    }
    text
}

#[test]
fn the_windows_types_are_those_of_the_backend() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/lib/bindings.ts");
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        std::fs::write(&file, typescript()).unwrap();
    }
    let committed = std::fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
    assert!(committed == typescript(), "bindings.ts is stale. Run: {UPDATE}");
}
