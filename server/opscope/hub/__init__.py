"""Models by their Hugging Face id. This is the only part of Opscope that asks another host about a model."""
