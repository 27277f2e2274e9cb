from .advance import claim as claim, holding as holding
from .background import hand_over as hand_over
from .beginning import begin as begin
from .running import resume as resume, start as start
