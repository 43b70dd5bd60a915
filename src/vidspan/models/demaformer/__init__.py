"""DemaFormer (Nguyen et al., 2023). `docs/demaformer.md` maps its equations to this code."""
