from .cases import command_for as command_for, lacks_a_name as lacks_a_name
from .collecting import prepare as prepare, read_report as read_report
from .foreseeing import expects_report as expects_report
from .model import Case as Case, Collection as Collection, Report as Report
