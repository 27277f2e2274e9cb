from .keys import FORMS as FORMS, NAMESPACE as NAMESPACE, checked as checked, form_of as form_of, key_of as key_of
from .preferences import (
    PIPELINE as PIPELINE,
    below as below,
    preferences_path as preferences_path,
    read_preferences as read_preferences,
    selector_segment as selector_segment,
)
from .project import FILE as FILE, Settings as Settings, read_settings as read_settings
from .values import CHOICES as CHOICES, SELECTORS as SELECTORS, seconds as seconds
from .yaml_file import read_yaml as read_yaml
