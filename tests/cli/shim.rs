//! The shim, between the stand-in extension and its server.

use perigee_testkit::*;

#[test]
fn the_stand_ins_work_without_the_shim() {
    let sandbox = Sandbox::new();
    let bundled = Bundled::install(&sandbox, sandbox.root().join("antigravity"), "0.2.0");
    let mut window = bundled.open_in_node(bundled.folder());
    let activation = bundled.activation(1);
    assert_eq!((activation.error, &*activation.server_version), (None, "0.2.0"));
    window.wait().unwrap();
}
