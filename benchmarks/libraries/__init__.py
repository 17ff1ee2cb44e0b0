"""`look` beside DINOv2-small on real libraries and photographs."""
