"""Files: reading them as people save them, writing them whole, and their digests."""
