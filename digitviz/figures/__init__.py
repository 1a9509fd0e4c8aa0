"""Records in, pictures out: HTML with SVG and PNG inside, which any browser shows with no library."""
