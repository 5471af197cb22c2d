//! A save on a full file system, in a private mount namespace.

use crate::support::{BINARY, CommandOutput, Sandbox};

#[test]
fn save_changes_nothing_if_disk_is_full() {
    let sandbox = Sandbox::demo().with_git();
    let script = r#"
        cp -a _bmad/custom ../before && mount -t tmpfs -o size=64k tmpfs _bmad/custom && cp -a ../before/. _bmad/custom || exit 9
        head -c 100000 /dev/zero > _bmad/custom/filler 2> /dev/null
        truncate -s -8192 _bmad/custom/filler
        "$0" add all --team persistent_facts New. && exit 8
        rm _bmad/custom/filler && diff -r ../before _bmad/custom"#;
    CommandOutput::capture(
        sandbox.create_command("unshare").args(["-rm", "sh", "-c", script, BINARY]),
    )
    .assert_exit_code(0)
    .assert_stderr_contains("No space left");
}
