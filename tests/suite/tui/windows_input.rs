//! Decoding of the key records that Windows terminals send.

use crossterm::event::KeyModifiers;
use skilltailor::tui::input::records::{EventQueue, KeyRecord};

use crate::support::{
    Sandbox,
    driver::{TuiDriver, labels},
};

const ENTER: (u16, u16) = (0x0d, 0x0d);
const ALT: u16 = 0x12;

fn create_record(
    is_down: bool,
    (virtual_key, unit): (u16, u16),
    modifiers: KeyModifiers,
) -> KeyRecord {
    KeyRecord { is_down, repeat_count: 1, virtual_key, code_unit: unit, modifiers }
}

fn create_keystroke(key: (u16, u16), modifiers: KeyModifiers) -> Vec<KeyRecord> {
    vec![create_record(true, key, modifiers), create_record(false, key, modifiers)]
}

/// Encodes `text` as Windows Terminal does: one press and release for each UTF-16 code unit.
fn encode_text(text: &str) -> Vec<KeyRecord> {
    let key = |unit: u16| if unit == 0x0d { ENTER } else { (0, unit) };
    text.encode_utf16().flat_map(|unit| create_keystroke(key(unit), KeyModifiers::NONE)).collect()
}

/// Types `batches` into a new fact, queueing each batch at once, and returns the saved value.
fn type_and_save_fact(batches: &[Vec<KeyRecord>]) -> String {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <bmad-brief persistent_facts> enter enter");
    let mut queue = EventQueue::default();
    let control_s = create_keystroke((0x53, 0x13), KeyModifiers::CONTROL);
    for batch in batches.iter().chain([&control_s]) {
        batch.iter().for_each(|record| queue.push_key(*record));
        while let Some(event) = queue.pop(driver.app.accepts_line_breaks()) {
            driver.send_event(event);
        }
    }
    driver.assert_shows(labels::REVIEW).send_keys("enter");
    let facts = sandbox.resolve_value("bmad-brief", "/workflow/persistent_facts");
    facts.as_array().unwrap().last().unwrap().as_str().unwrap().to_owned()
}

#[test]
fn enter_submits_if_batch_has_only_its_press_and_release() {
    assert_eq!(
        type_and_save_fact(&[encode_text("One"), encode_text("\r"), encode_text("j")]),
        "One"
    );
}

#[test]
fn pasted_line_breaks_are_inserted_as_text() {
    assert_eq!(type_and_save_fact(&[encode_text("One\rTwo\r\rThree")]), "One\nTwo\n\nThree");
}

#[test]
fn surrogate_pair_is_decoded_once_in_each_record_order() {
    let [high, low] = [0xd83e, 0xdd89].map(|unit| (0, unit));
    let none = KeyModifiers::NONE;
    let nested = [(true, high), (true, low), (false, high), (false, low)]
        .map(|(is_down, key)| create_record(is_down, key, none));
    let encode_with_alt = |(_, unit): (u16, u16)| {
        [create_record(true, (ALT, 0), KeyModifiers::ALT), create_record(false, (ALT, unit), none)]
    };
    assert_eq!(
        type_and_save_fact(&[
            encode_text("🦉"),
            nested.to_vec(),
            [encode_with_alt(high), encode_with_alt(low)].concat()
        ]),
        "🦉🦉🦉"
    );
}

#[test]
fn alt_codes_altgr_dead_keys_and_repeats_are_decoded() {
    let digits = [0x60, 0x62, 0x63, 0x63]
        .into_iter()
        .flat_map(|key| create_keystroke((key, key - 0x30), KeyModifiers::ALT));
    let alt_code = digits.chain([create_record(false, (ALT, 0xe9), KeyModifiers::NONE)]).collect();
    let altgr = create_keystroke((0x51, 0x40), KeyModifiers::CONTROL | KeyModifiers::ALT);
    let dead_key = [
        create_keystroke((0xdd, 0), KeyModifiers::NONE),
        create_keystroke((0x4f, 0xf4), KeyModifiers::NONE),
    ]
    .concat();
    let held = vec![KeyRecord {
        repeat_count: 3,
        ..create_record(true, (0x5a, 0x7a), KeyModifiers::NONE)
    }];
    let backspace = create_keystroke((0x08, 0x08), KeyModifiers::NONE);
    assert_eq!(type_and_save_fact(&[alt_code, altgr, dead_key, held, backspace]), "é@ôzz");
}

#[test]
fn random_records_leave_queue_empty_and_yield_no_control_characters() {
    let (mut rng, mut queue) = (fastrand::Rng::with_seed(1), EventQueue::default());
    for _ in 0..100_000 {
        let unit = [rng.u16(..), rng.u16(..0x30), rng.u16(0xd7f0..0xe010)][rng.usize(..3)];
        let modifiers = KeyModifiers::from_bits_truncate(rng.u8(..8));
        queue.push_key(create_record(rng.bool(), (rng.u16(..0x70), unit), modifiers));
        let typed = queue.pop(true).and_then(|event| event.as_key_event()?.code.as_char());
        assert!(queue.is_empty() && typed.is_none_or(|c| c >= ' '));
    }
}
