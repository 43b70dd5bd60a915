"""MS-DETR (Wang et al., 2023). `docs/msdetr.md` maps its equations to this code."""
