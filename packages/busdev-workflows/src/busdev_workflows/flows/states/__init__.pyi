from .prompting import BRIEFING as BRIEFING
