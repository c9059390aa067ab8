"""Dense retrieval: training bi-encoders, and searching passages with them."""
