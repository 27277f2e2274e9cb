from .builtin import BUILTIN_PIPELINES as BUILTIN_PIPELINES, OPERATIONS as OPERATIONS
from .catalog import Catalog as Catalog
from .errors import TokenError as TokenError
from .expansion import Expansion as Expansion, Step as Step
from .listing import Entry as Entry, Listing as Listing, ScriptEntry as ScriptEntry
from .names import validate_name as validate_name, validate_token as validate_token
from .scripts import SCRIPT_PLATFORMS as SCRIPT_PLATFORMS, SCRIPT_SUFFIXES as SCRIPT_SUFFIXES
