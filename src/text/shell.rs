//! Quotes the arguments of commands that are printed for the user to run.

/// Quotes `argument` for the shells of the current platform, if it requires quoting.
pub fn quote_shell_argument(argument: &str) -> String {
    if cfg!(windows) { quote_windows_argument(argument) } else { quote_posix_argument(argument) }
}

fn quote_posix_argument(argument: &str) -> String {
    // `shlex` also quotes `,` and `=`, which no shell interprets inside an argument of only these
    // characters.
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./,=@:".contains(c);
    if !argument.is_empty() && argument.chars().all(is_safe) && !argument.starts_with('=') {
        return argument.to_owned();
    }
    // Quoting fails only for a NUL byte, which no argument can contain.
    shlex::try_quote(argument).unwrap_or_default().into_owned()
}

/// Quotes `argument` so that cmd, PowerShell and Git Bash all read the same value. If no such form
/// exists, it uses PowerShell's single quotes.
fn quote_windows_argument(argument: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./=:".contains(c);
    if !argument.is_empty() && argument.chars().all(is_safe) {
        return argument.to_owned();
    }
    if !argument.contains(['"', '“', '”', '„', '$', '`', '%', '!']) && !argument.ends_with('\\')
    {
        return format!("\"{argument}\"");
    }
    let mut escaped = String::new();
    for character in argument.chars() {
        // PowerShell also treats curly single quotes as quotes. Each is escaped by doubling.
        if "'‘’‚‛".contains(character) {
            escaped.push(character);
        }
        escaped.push(character);
    }
    format!("'{escaped}'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_quoted_only_when_required() {
        for (argument, posix, windows) in [
            ("a=b/c", "a=b/c", "a=b/c"),
            ("", "''", "\"\""),
            ("a b", "'a b'", "\"a b\""),
            ("$a’", "'$a’'", "'$a’’'"),
        ] {
            assert_eq!(quote_posix_argument(argument), posix);
            assert_eq!(quote_windows_argument(argument), windows);
        }
    }
}
