"""The frozen, pretrained parts of the model `accurate`, which ONNX Runtime runs."""
