"""What figures are made of: markup, charts, pictures, colours, controls and their styles."""
