"""What does a network really use?"""

from digitviz.ui import controls
from digitviz.ui.page import open_page

from digitviz.playground import screens

VIEWS = {
    "shuffle": ("Shuffle", screens.shuffle_view),
    "why": ("Why", screens.why_view),
    "seeds": ("Seeds", screens.seeds_view),
    "architectures": ("Architectures", screens.architectures_view),
    "shift": ("Shift", screens.shift_view),
    "frames": ("Frames", screens.frames_view),
}

open_page(__file__, controls.views(VIEWS))
