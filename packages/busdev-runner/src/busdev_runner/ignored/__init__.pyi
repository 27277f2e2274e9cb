from .freezing import frozen as frozen
