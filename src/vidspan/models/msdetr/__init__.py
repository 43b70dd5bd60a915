"""MS-DETR (Wang et al., 2023). `docs/internals/msdetr.md` maps its equations to this code."""
