"""Photos come in: finding them, decoding them, their metadata and their labels."""
