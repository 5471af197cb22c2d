//! `agent-schema`: a legacy `*.agent.yaml` does not conform to the agent schema.
//!
//! BMad 6.0 rejects such an agent.

use std::sync::Arc;

use crate::{
    bmad::SourceFile,
    document::Yaml,
    legacy::validate_agent,
    lint::{Diagnostic, Rule, load_errors::diagnose_load_error, rules::agent_shortcut},
};

pub fn check_agent_schema(file: &Arc<SourceFile>) -> Vec<Diagnostic> {
    let yaml = match Yaml::parse(&file.content) {
        Ok(yaml) => yaml,
        Err(error) => {
            let mut diagnostic = diagnose_load_error(file, error, "the agent cannot be read");
            if diagnostic.rule == Rule::Syntax {
                diagnostic.rule = Rule::AgentSchema;
            }
            return vec![diagnostic];
        }
    };
    let mut diagnostics = Vec::new();
    for violation in validate_agent(&yaml) {
        let diagnostic = if violation.is_advisory {
            agent_shortcut::diagnose_shortcut(file, violation.message)
        } else {
            let help = "BMad 6.0 rejects this agent until it conforms to the schema.";
            Diagnostic::new(Rule::AgentSchema, file, violation.message, help)
        };
        diagnostics.push(diagnostic.with_span(violation.span));
    }
    diagnostics
}
