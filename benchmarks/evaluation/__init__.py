"""Whether answers name the real cause. See docs/evaluation.md."""
