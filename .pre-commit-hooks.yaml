- id: skilltailor
  name: skilltailor
  description: Finds BMad overrides that break a skill or have no effect
  entry: skilltailor check --staged
  language: rust
  # A deleted file, or one outside _bmad, can break an override too.
  always_run: true
  pass_filenames: false
