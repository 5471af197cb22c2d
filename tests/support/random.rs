//! Generates seeded random TOML documents in varied formatting styles.

use fastrand::Rng;

/// Strings that exercise TOML quoting and escaping.
pub const TEXTS: [&str; 12] = [
    "plain",
    "",
    " ",
    "two words, and a # sign",
    "감사 기록 🏗️",
    "first\nsecond",
    "\nends with a break\n",
    "C:\\Users\\new",
    "say \"\"\" and '''",
    "\u{1b}[2J\t\u{7f}",
    "a\r\nb",
    "[agent]\n# not a comment",
];

pub struct Writer<'a> {
    pub rng: &'a mut Rng,
    /// Whether to also generate input that BMad rejects: dates, and missing or non-string item
    /// keys.
    pub allows_invalid: bool,
    next_id: usize,
}

impl<'a> Writer<'a> {
    pub fn new(rng: &'a mut Rng, allows_invalid: bool) -> Self {
        Self { rng, allows_invalid, next_id: 0 }
    }

    fn choose_option(&mut self, options: &[&'static str]) -> &'static str {
        options[self.rng.usize(..options.len())]
    }

    fn sample_one_in(&mut self, denominator: usize) -> bool {
        self.rng.usize(..denominator) == 0
    }

    fn generate_unique_text(&mut self, prefix: &str) -> String {
        self.next_id += 1;
        format!("{prefix}{};", self.next_id)
    }

    fn generate_trailing_comment(&mut self) -> String {
        if self.sample_one_in(3) {
            self.choose_option(&[" ", "   ", "\t"]).to_owned()
                + &self.generate_unique_text("# beside ")
        } else {
            String::new()
        }
    }

    fn generate_leading_lines(&mut self, indent: &str) -> String {
        let blank = self.choose_option(&["", "", "\n"]);
        if self.sample_one_in(3) {
            format!("{blank}{indent}{}\n", self.generate_unique_text("# above "))
        } else {
            blank.to_owned()
        }
    }

    fn generate_scalar(&mut self) -> String {
        match self.rng.usize(..8) {
            0 if self.allows_invalid && self.sample_one_in(12) => "2026-03-01".to_owned(),
            0 => {
                self.choose_option(&["1", "-7", "0x1F", "1_000", "2.5", "true", "false"]).to_owned()
            }
            1 => format!("'{}'", self.generate_unique_text("C:\\dir ")),
            2 => format!(
                "\"\"\"\n{}\n  # text, not a comment\"\"\"",
                self.generate_unique_text("línea ")
            ),
            _ => format!("\"{}\"", self.generate_unique_text("text \\u00e9 ] , ")),
        }
    }

    fn generate_array(&mut self, entries: &[String]) -> String {
        let comma = self.choose_option(&[",", ""]);
        let indent = self.choose_option(&["  ", "    ", "\t"]);
        match self.rng.usize(..7) {
            _ if entries.is_empty() => {
                self.choose_option(&["[]", "[ ]", "[\n]", "[\n  # none yet\n]"]).to_owned()
            }
            0 => format!("[{}{comma}]", entries.join(", ")),
            1 => format!("[ {} ]", entries.join(",")),
            2 => format!("[{}{comma}]", entries.join(",\n    ")),
            3 => format!("[ {}\n  ]", entries.join("\n  , ")),
            _ => {
                let mut text = format!("[{}\n", self.generate_trailing_comment());
                for (index, entry) in entries.iter().enumerate() {
                    let comma = if index + 1 == entries.len() { comma } else { "," };
                    text += &format!(
                        "{}{indent}{entry}{comma}{}\n",
                        self.generate_leading_lines(indent),
                        self.generate_trailing_comment()
                    );
                }
                text + &self.generate_leading_lines(indent) + "]"
            }
        }
    }

    fn generate_value(&mut self) -> String {
        match self.rng.usize(..7) {
            0 | 1 => {
                let entries: Vec<String> =
                    (0..self.rng.usize(..4)).map(|_| self.generate_scalar()).collect();
                self.generate_array(&entries)
            }
            2 => {
                format!(
                    "{{ x = {}, deep.y = {}, deep.z = [1, 2] }}",
                    self.generate_scalar(),
                    self.generate_scalar()
                )
            }
            _ => self.generate_scalar(),
        }
    }

    fn generate_key_value(&mut self, key: &str, value: &str) -> String {
        let indent = self.choose_option(&["", "", "  "]);
        format!(
            "{}{indent}{key}{}{value}{}\n",
            self.generate_leading_lines(indent),
            self.choose_option(&[" = ", " = ", "=", "   =  "]),
            self.generate_trailing_comment()
        )
    }

    fn generate_menu_item(&mut self) -> Vec<(&'static str, String)> {
        let code = format!("\"{}\"", self.choose_option(&["A", "B", "a", "C"]));
        let key = match self.rng.usize(..if self.allows_invalid { 16 } else { 1 }) {
            1 => ("id", code),
            2 => ("label", code),
            3 => ("code", self.choose_option(&["7", "\"\"", "true"]).to_owned()),
            _ => ("code", code),
        };
        let id = (self.allows_invalid && key.0 != "id" && self.sample_one_in(3))
            .then(|| ("id", format!("\"{}\"", self.choose_option(&["x", "y"]))));
        [key, (self.choose_option(&["skill", "prompt"]), self.generate_scalar())]
            .into_iter()
            .chain(id)
            .collect()
    }

    /// Generates a document. All documents share a small set of keys, so that layers overlap.
    pub fn generate_document(&mut self) -> String {
        let is_dotted = self.sample_one_in(4);
        let prefix = if is_dotted { "agent." } else { "" };
        let mut fields = if is_dotted {
            String::new()
        } else {
            format!(
                "{}{}{}\n",
                self.generate_leading_lines(""),
                self.choose_option(&["[agent]", "[ agent ]", "[\"agent\"]"]),
                self.generate_trailing_comment()
            )
        };
        for name in
            ["icon", "role", "facts", "steps", "limits.depth", "\"odd key\"", "limits.width"]
        {
            if self.sample_one_in(2) {
                let value = self.generate_value();
                fields += &self.generate_key_value(&format!("{prefix}{name}"), &value);
            }
        }
        let items: Vec<_> = (0..self.rng.usize(..4)).map(|_| self.generate_menu_item()).collect();
        let mut sections = Vec::new();
        if self.sample_one_in(4) {
            let format_inline_table = |item: &Vec<(&str, String)>| {
                format!(
                    "{{ {} }}",
                    item.iter()
                        .map(|(key, value)| format!("{key} = {value}"))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            };
            let list =
                self.generate_array(&items.iter().map(format_inline_table).collect::<Vec<_>>());
            fields += &self.generate_key_value(&format!("{prefix}menu"), &list);
        } else {
            for item in items {
                let header = format!(
                    "{}[[agent.menu]]{}\n",
                    self.generate_leading_lines(""),
                    self.generate_trailing_comment()
                );
                sections.push(item.iter().fold(header, |text, (key, value)| {
                    text + &self.generate_key_value(key, value)
                }));
            }
        }
        for header in ["[other]", "[agent.nested.more]"] {
            if self.sample_one_in(3) {
                let value = self.generate_value();
                let section = format!(
                    "{}{header}\n{}",
                    self.generate_leading_lines(""),
                    self.generate_key_value("key", &value)
                );
                sections.insert(self.rng.usize(..=sections.len()), section);
            }
        }
        if is_dotted || !self.sample_one_in(6) {
            sections.insert(
                if is_dotted || !self.sample_one_in(4) {
                    0
                } else {
                    self.rng.usize(..=sections.len())
                },
                fields,
            );
        }
        let text =
            self.generate_leading_lines("") + &sections.concat() + &self.generate_leading_lines("");
        let text =
            if self.sample_one_in(5) { text.trim_end_matches('\n').to_owned() } else { text };
        if self.sample_one_in(4) { text.replace('\n', "\r\n") } else { text }
    }
}
