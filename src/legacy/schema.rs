//! The schema of a legacy `*.agent.yaml`.

use ValueSchema::{
    AnyMapping, AnyString, Boolean, List, Mapping, MenuItem, NonBlankString, NonEmptyList, OneOf,
    StringOrList, SubTrigger,
};

/// The expected type of a YAML value.
pub(super) enum ValueSchema {
    NonBlankString,
    AnyString,
    Boolean,
    /// One of these strings.
    OneOf(&'static [&'static str]),
    /// A mapping with only these keys.
    Mapping(&'static [KeySchema]),
    AnyMapping,
    List(&'static ValueSchema),
    NonEmptyList(&'static ValueSchema),
    /// A non-blank string, or a non-empty list of non-blank strings.
    StringOrList,
    MenuItem,
    /// An entry in the `triggers` of a multi item.
    SubTrigger,
}

/// One key of a mapping.
pub(super) struct KeySchema {
    pub name: &'static str,
    pub is_required: bool,
    pub value: ValueSchema,
}

impl KeySchema {
    const fn required(name: &'static str, value: ValueSchema) -> Self {
        Self { name, is_required: true, value }
    }

    const fn optional(name: &'static str, value: ValueSchema) -> Self {
        Self { name, is_required: false, value }
    }
}

pub(super) const FILE_SCHEMA: ValueSchema =
    Mapping(&[KeySchema::required("agent", Mapping(AGENT_KEYS))]);
const AGENT_KEYS: &[KeySchema] = &[
    KeySchema::required("metadata", Mapping(METADATA_KEYS)),
    KeySchema::required("persona", Mapping(PERSONA_KEYS)),
    KeySchema::optional("critical_actions", List(&NonBlankString)),
    KeySchema::required("menu", NonEmptyList(&MenuItem)),
    KeySchema::optional(
        "prompts",
        List(&Mapping(&[
            KeySchema::required("id", NonBlankString),
            KeySchema::required("content", NonBlankString),
            KeySchema::optional("description", NonBlankString),
        ])),
    ),
    KeySchema::optional("discussion", Boolean),
    KeySchema::optional("conversational_knowledge", NonEmptyList(&AnyMapping)),
];
const METADATA_KEYS: &[KeySchema] = &[
    KeySchema::required("id", NonBlankString),
    KeySchema::required("name", NonBlankString),
    KeySchema::required("title", NonBlankString),
    KeySchema::required("icon", NonBlankString),
    KeySchema::required("hasSidecar", Boolean),
    KeySchema::optional("module", NonBlankString),
    KeySchema::optional("capabilities", NonBlankString),
];
const PERSONA_KEYS: &[KeySchema] = &[
    KeySchema::required("role", NonBlankString),
    KeySchema::required("identity", NonBlankString),
    KeySchema::required("communication_style", NonBlankString),
    KeySchema::required("principles", StringOrList),
];
/// A menu item needs at least one of these keys.
pub(super) const COMMAND_TARGETS: [&str; 6] =
    ["workflow", "validate-workflow", "exec", "action", "tmpl", "data"];
pub(super) const MENU_ITEM_KEYS: &[KeySchema] = &[
    KeySchema::required("trigger", NonBlankString),
    KeySchema::required("description", NonBlankString),
    KeySchema::optional("workflow", NonBlankString),
    KeySchema::optional("validate-workflow", NonBlankString),
    KeySchema::optional("exec", NonBlankString),
    KeySchema::optional("action", NonBlankString),
    KeySchema::optional("tmpl", NonBlankString),
    KeySchema::optional("data", AnyString),
    KeySchema::optional("workflow-install", NonBlankString),
    KeySchema::optional("checklist", NonBlankString),
    KeySchema::optional("document", NonBlankString),
    KeySchema::optional("ide-only", Boolean),
    KeySchema::optional("web-only", Boolean),
    KeySchema::optional("discussion", Boolean),
];
pub(super) const MULTI_ITEM_KEYS: &[KeySchema] = &[
    KeySchema::required("multi", NonBlankString),
    KeySchema::required("triggers", NonEmptyList(&SubTrigger)),
    KeySchema::optional("discussion", Boolean),
];
pub(super) const SUB_TRIGGER_KEYS: &[KeySchema] = &[
    KeySchema::required("trigger", NonBlankString),
    KeySchema::required("input", NonBlankString),
    KeySchema::optional("route", NonBlankString),
    KeySchema::optional("action", NonBlankString),
    KeySchema::optional("data", AnyString),
    KeySchema::optional("type", OneOf(&["exec", "action", "workflow"])),
];
