"""Pretrained picture and text models, and which frames of a video they are spent on."""
