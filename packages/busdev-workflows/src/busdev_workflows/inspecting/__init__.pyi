from .difference import Difference as Difference, diff as diff, difference_of as difference_of
from .history import Moment as Moment, history_of as history_of
from .showing import show as show
from .trying import try_checkout as try_checkout, try_script as try_script
