"""What is kept of videos, so that each is encoded once."""
