from .inline import inline_tests as inline_tests, with_tests_of as with_tests_of
from .selection import Mutant as Mutant, mutants as mutants
