//! The screens of the wizard, with one file or directory for each.

pub mod actions;
pub mod add;
pub mod choice;
pub mod editor;
pub mod error;
pub mod files;
pub mod form;
pub mod guide;
pub mod help;

pub mod home;
pub mod input;
pub mod migration;
pub mod patching;
pub mod problems;
pub mod prompts;
pub mod review;
pub mod scope;
pub mod text;
