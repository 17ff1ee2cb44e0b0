"""Pretrained networks, run on ONNX Runtime from graphs built here out of safetensors weights."""
