"""What the scripts and the tests share. Nothing here is run on its own."""
