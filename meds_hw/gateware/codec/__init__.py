"""Between words and field elements: sampling, packing and unpacking."""
