"""Loading, converting, caching and running models, with OpenVINO or PyTorch."""
