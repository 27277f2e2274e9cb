from .model import Case as Case, Collection as Collection, Report as Report
