"""DemaFormer (Nguyen et al., 2023). `docs/internals/demaformer.md` maps its equations to code."""
