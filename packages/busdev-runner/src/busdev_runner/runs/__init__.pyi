from .locking import locked as locked
from .recording import begin_run as begin_run
from .recovery import recover as recover
from .watch import Watch as Watch, patch_path as patch_path
