from . import check as check
from .new_files import sort_new_files as sort_new_files
