"""The stream files, from which everything else can be rebuilt."""
