//! File contents in the state directory's JSON.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize, Serializer};

/// Bytes that are serialized as a readable string if they are UTF-8 without NUL, and otherwise as
/// base64.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "EncodedBytes")]
pub struct StoredBytes(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum EncodedBytes {
    Text(String),
    /// Only format 1 has an array of numbers.
    Array(Vec<u8>),
    Base64 {
        base64: String,
    },
}

impl StoredBytes {
    pub fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

impl TryFrom<EncodedBytes> for StoredBytes {
    type Error = base64::DecodeError;

    fn try_from(encoded: EncodedBytes) -> Result<Self, Self::Error> {
        Ok(Self(match encoded {
            EncodedBytes::Text(text) => text.into_bytes(),
            EncodedBytes::Array(bytes) => bytes,
            EncodedBytes::Base64 { base64 } => STANDARD.decode(base64)?,
        }))
    }
}

impl Serialize for StoredBytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) if !text.contains('\0') => serializer.serialize_str(text),
            _ => EncodedBytes::Base64 { base64: STANDARD.encode(&self.0) }.serialize(serializer),
        }
    }
}
