"""A real install has BMad's script here. Only `skilltailor verify` would run it."""

raise SystemExit("The sample project has none of BMad's scripts.")
