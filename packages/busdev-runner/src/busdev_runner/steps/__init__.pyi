from . import check as check
