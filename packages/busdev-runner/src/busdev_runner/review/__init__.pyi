from .model import Finding as Finding, FindingTest as FindingTest, findings_text as findings_text
from .reading import read_findings as read_findings
from .trying import still_shows as still_shows, try_findings as try_findings
