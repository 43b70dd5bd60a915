"""The grounders: features in, ranked moments and saliency out."""
