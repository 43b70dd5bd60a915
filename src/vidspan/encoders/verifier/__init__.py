"""Vision-language models that are asked whether a frame shows what a sentence says."""
