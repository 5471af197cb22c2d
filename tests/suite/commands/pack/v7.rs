//! Packs in the layout of BMad 7.

use crate::support::Sandbox;

#[test]
fn pack_update_includes_v7_document_templates() {
    let (source, sandbox) = (Sandbox::v7_with_overrides(&[]), Sandbox::v7_with_overrides(&[]));
    source.write_override("facilitate-templates/prd.md", "# Port");
    source.run_ok("add facilitate --team persistent_facts EU");
    sandbox
        .run_with_args(&["pack", "add", source.root.to_str().unwrap(), "--team"])
        .assert_exit_code(0);
    source.write_override("facilitate-templates/prd.md", "# Port and tide");
    sandbox.run_ok("pack update");
    assert_eq!(sandbox.read_override("facilitate-templates/prd.md"), "# Port and tide");
}
