installation:
  version: 6.12.0
