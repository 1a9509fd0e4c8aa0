"""What does a network really use?"""

from digitviz.ui import controls
from digitviz.ui.page import open_page

from digitviz.playground import fooling_screen, screens

VIEWS = {
    "shuffle": ("Can it learn a shuffle?", screens.shuffle_view),
    "why": ("Why can it?", screens.why_view),
    "seeds": ("Was it the seed?", screens.seeds_view),
    "architectures": ("Which kind does it hurt?", screens.architectures_view),
    "shift": ("What if digits move?", screens.shift_view),
    "frames": ("Can it learn to follow?", screens.frames_view),
    "fool": ("Can you fool it?", fooling_screen.fool_view),
}

open_page(__file__, controls.views(VIEWS))
