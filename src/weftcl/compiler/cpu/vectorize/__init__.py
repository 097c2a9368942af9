"""From the code of one work-item to the code of a tile of them."""
