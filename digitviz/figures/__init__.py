"""Records to figures. A figure is a piece of HTML: cheap to cache, light on a phone, and clickable anywhere."""
