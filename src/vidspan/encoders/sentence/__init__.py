"""The multilingual sentence encoder, for searching speech by meaning."""
