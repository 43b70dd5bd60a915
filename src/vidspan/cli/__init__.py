"""The command line: parse, call the API, present. Commands import what they need when run."""
