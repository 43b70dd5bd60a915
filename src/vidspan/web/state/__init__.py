"""The server's state and logic, independent of HTTP."""
