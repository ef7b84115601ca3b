"""Random PyTorch models, and how their results are judged."""
