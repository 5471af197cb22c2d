//! Serializes values as a list of strings in TOML syntax, for `#[serde(with = "as_toml")]`. Plain
//! JSON cannot represent dates.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::Node;

/// A container of nodes: `Node`, `Vec<Node>` or `Option<Node>`.
pub trait NodeContainer: Sized {
    fn to_nodes(&self) -> Vec<&Node>;

    /// Builds the container from `nodes`.
    /// Returns `None` if the container requires a value and `nodes` is empty.
    fn from_nodes(nodes: Vec<Node>) -> Option<Self>;
}

impl NodeContainer for Node {
    fn to_nodes(&self) -> Vec<&Node> {
        vec![self]
    }

    fn from_nodes(mut nodes: Vec<Node>) -> Option<Self> {
        nodes.pop()
    }
}

impl NodeContainer for Vec<Node> {
    fn to_nodes(&self) -> Vec<&Node> {
        self.iter().collect()
    }

    fn from_nodes(nodes: Vec<Node>) -> Option<Self> {
        Some(nodes)
    }
}

impl NodeContainer for Option<Node> {
    fn to_nodes(&self) -> Vec<&Node> {
        self.iter().collect()
    }

    fn from_nodes(mut nodes: Vec<Node>) -> Option<Self> {
        Some(nodes.pop())
    }
}

pub fn serialize<S: Serializer>(
    container: &impl NodeContainer,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let texts: Vec<String> = container.to_nodes().into_iter().map(Node::to_string).collect();
    texts.serialize(serializer)
}

pub fn deserialize<'de, T: NodeContainer, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let mut nodes = Vec::new();
    for text in Vec::<String>::deserialize(deserializer)? {
        nodes.push(Node::parse(&text).map_err(|error| D::Error::custom(error.message))?);
    }
    T::from_nodes(nodes).ok_or_else(|| D::Error::custom("expected a value, found an empty array"))
}
