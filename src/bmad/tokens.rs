//! Estimates the token count of a string. `docs/reach.md` states the measured accuracy.

/// Returns the cost of a UTF-8 `byte` in hundredths of a token. The cost of a multi-byte character
/// is assigned to its first byte.
fn get_byte_cost(byte: u8) -> u64 {
    match byte {
        0x00..0x80 => 23, // ASCII
        0x80..0xc0 => 0,  // Continuation bytes
        0xc0..0xe0 => 30, // Other alphabets
        0xe0..0xf0 => 90, // CJK
        0xf0.. => 150,    // Emoji
    }
}

/// Estimates the token count of the UTF-8 text `bytes`.
pub fn estimate_tokens_from_text(bytes: &[u8]) -> u64 {
    bytes.iter().map(|&byte| get_byte_cost(byte)).sum::<u64>().div_ceil(100)
}

/// Estimates the token count of a file from its `byte_count`, without reading it.
pub fn estimate_tokens_from_size(byte_count: u64) -> u64 {
    byte_count.div_ceil(4)
}
