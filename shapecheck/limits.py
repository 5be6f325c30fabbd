"""Every limit on the work that a check does. Budgets count steps, so results are the same on any machine.

A step is one statement, call or loop iteration. A statement under undecided branches counts for more.

Two limits are in the stubs that use them, which cannot import this: `_COSTLY_EPOCH` for Lightning, and
`_VISITED` for `DataLoader`. How much a message lists is set beside the code that words it.
"""

import sys

# Files and processes.
MAX_FILE_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 500_000_000  # with its outputs; its code has the limit of a file
DATA_FILE_BYTES = 2_000_000  # read from the start of a data file
TABLE_ROWS = 2_000  # of a CSV file, read to tell its dtypes
NPY_HEADER_BYTES = 10_000  # the most that NumPy itself reads
MAX_WORKERS = 8  # each holds its own copy of the libraries that it has read
MYPY_WORKERS = 4  # beside mypy's own process
# Bounds nesting, well past the 100 blocks and 200 brackets that Python's own parser admits.
# In Python 3.10 each frame also takes room on the C stack.
PYTHON_RECURSION = 20_000 if sys.version_info >= (3, 11) else 8_000

# Budgets.
STATEMENT_STEPS = 600_000  # one statement of the checked file's top level, with all that it calls
LIBRARY_CALL_STEPS = 250_000  # one call into an installed package
FILE_STEPS = 1_500_000  # the whole top level, plus STEPS_PER_LINE for each line
STEPS_PER_LINE = 100
WRITES_PER_STEP = 16  # when two paths are joined
JOINED_ITEMS_PER_STEP = 8  # the same for the items of their lists
ITEMS_PER_STEP = 2  # when containers are compared, or handed to the standard library
VISIT_STEPS = 50_000  # one function visited without a caller
PROBE_STEPS = 3_000  # the same, while it has met no tensor and no layer
# Of those, in calls to other classes and functions: the visits of a file share the first, or get the second.
SHARED_FOLLOWING_STEPS = 12_000
FOLLOWING_STEPS = 200
SIZED_CALL_STEPS = 20_000  # in one such call that is given known sizes
BACKBONE_STEPS = 400_000  # for all the visits of a file, in a library's models whose sizes are known
HOOK_STEPS = 24  # in one such call to `__getattr__` and its like
MUTABLE_OBJECTS = 5_000  # inside `self`, whose mutable fields are made unknown
IMPORT_STEPS = 100_000  # one statement of an imported module's top level

# The launches of a script.
LAUNCH_STEPS = 100_000  # for all the documented commands and shipped configs of a script
SOLE_LAUNCH_STEPS = 300_000  # the same, if its defaults reach no tensor
LATER_LAUNCH_STEPS = 30_000  # for each of them after the first
VARIATION_STEPS = 60_000  # for all its variations
SPLITTING_STEPS = 400_000  # more, to tell which variation a failure is due to
REACHING_STEPS = 80_000  # for the scripts that are run to show the shapes in another file
THOROUGH_REACHING_STEPS = 400_000  # the same, to measure its coverage
LEAST_RUN_STEPS = 2_000  # what a run counts for, however short
LAUNCHES = 200  # documented commands of one script
SHELL_VALUE = 10_000  # the characters of a shell variable
SHELL_EXPORTS = 100  # variables that one script exports
MARK_LENGTH = 200  # characters read to tell a code fence or an ellipsis
VALUES_PER_OPTION = 8
LAUNCH_FOLDERS = 200  # searched for a script's commands and configs
LAUNCH_DOCUMENTS = 200  # READMEs and shell scripts read
DOCUMENT_LENGTH = 300_000
FOLDER_ENTRIES = 2_000  # a larger folder holds data, and is not searched
SCRIPT_FILES = 400  # searched for the scripts that may reach a file
REACHING_SCRIPTS = 3

# Made-up callers.
TRIAL_STEPS = 30_000  # building a module for a made-up call, or the call
FILE_TRIAL_STEPS = 20_000  # all the made-up calls of a file, plus TRIAL_STEPS_PER_LINE for each line
TRIAL_STEPS_PER_LINE = 10
TRIAL_STEPS_PER_OPTION = 300  # more, for each change to an option of a call that passes
CONFIRMATIONS = 3  # times that a class gets TRIAL_STEPS more, to confirm a failure
SCRIPT_STEPS = 90_000  # to fill in the arguments of one finding's script
FILE_TEST_STEPS = 30_000  # all the tests of a file, with their fixtures
TEST_CASES = 4  # of one parametrized test
INPUTS_TRIED = 10  # in the search for an input that passes
HUNCHES_TRIED = 3  # sets of values for the arguments that nothing else gives
CHOICES_TRIED = 6  # for one argument of a made-up call
OPTIONS_COMBINED = 2  # a failure that takes more changes is not reported
SINGLY_TRIED_STEPS = 3_000  # options that would take more, one by one, are tried together
OTHER_METHODS_STEPS = 1_500  # of a module that takes more to build and call, few other methods are tried
DEVICE_TRIALS = 40  # functions of a file that are run again with a device named
CALLER_LEVELS = 1  # above a function's callers, read to tell whether it gets tensors on a GPU
USES_PER_FILE = 4  # of those callers
DEVICE_TRIAL_STEPS = 3_000  # in the calls out of one of them

# Imports.
LARGE_PACKAGE = 120  # files. A larger package of the project is imported lazily, as a library is.
REGISTRY_FILES = 2_000  # searched for the definition that registers a key
STAR_IMPORTS = 200  # of more in one module, only those named like what is sought are read

# Recursion.
CALL_DEPTH = 120
TOO_DEEP_STEPS = 2_000  # what a call past that depth counts for
IMPORT_DEPTH = 60
UNDECIDED_RECURSION = 2  # activations of one function with an undecided branch between them
NESTED_LAYERS = 8  # the same for one that is given a layer

# Loops, and what is kept of the past.
UNROLL_STEPS = 1_500  # a loop that would cost more is summarized after its first iterations
REPEATED_UNROLL_STEPS = 4_000  # the same for all the times that one loop is met
UNROLL_LAYER_STEPS = 300_000  # the same for a loop that builds layers or picks items by its counter
WHILE_ITERATIONS = 256
FIXPOINT_PASSES = 3
CAREFUL_PASSES = 150  # in a script's first run, before it may hurry as its later runs do
GENERATOR_REPLAYS = 32
PLAIN_GENERATOR_STEPS = 100  # past these, one that gives no tensor is not run for each further item
RAISES_KEPT = 16  # for one `try`, each with the state that it was raised in
BACKWARD_PASSES_KEPT = 4  # whose freed graphs are remembered
OBSERVATIONS_KEPT = 64  # different tensors at one place; further ones are joined

# Caches and values.
SOURCES_KEPT = 400
PROJECTS_KEPT = 4  # by the language server, one for each set of settings
MAX_ITEMS = 10_000  # of a list or tuple whose items are followed one by one
WEAKLY_UPDATED_ITEMS = 64  # the same once an item at an unknown place is assigned
MAX_NESTED_ITEMS = 100_000  # the same at all depths, of a tuple or of what one op is given
MAX_TEXT = 100_000
MAX_INT_BITS = 4_096
CONFIG_VALUES = 20_000  # in one YAML document, with its aliases expanded
CONFIG_DOCUMENTS = 100  # in one YAML file
CONFIG_DEPTH = 50
CONFIG_FILES = 500  # that Hydra composes into one config
INTERPOLATION_LENGTH = 1_000  # of one interpolation or override
MAX_BASES = 64  # direct or not. A class with more counts as one whose base we cannot see.
MAX_CHOICES = 8
MAX_TEST_PARTS = 24  # a condition made of more is a new one, unrelated to them
MAX_CONJUNCTS = 24  # the same for `all` and `any`

# The import filter, which skips the files that no tensor can get to.
IMPORT_HOPS = 3  # followed from a file that never names torch
IMPORT_FILTER_FILES = 64  # read on the way
FROM_CLAUSE_LENGTH = 200  # characters searched for the `from` before an `import`

# Sizes and tensors. A size past the first two becomes a new unknown.
SIZE_TERMS = 12  # of a polynomial
SIZE_WEIGHT = 60  # its complexity, with nested divisions counted in
TENSOR_VALUES = 256  # a larger tensor's elements are not followed; enough for a schedule or a list of lengths
SPLIT_PIECES = 4096  # that one op cuts a tensor into
MAX_RANK = 64  # that an op can give, or a test of `ndim` establish
MAX_SIZE = 2**63 - 1  # of one dim, as in torch
ITERATED_ROWS = 64  # of a tensor, that a loop gets one by one
LISTED_BATCH_ITEMS = 128  # of a batch, that get an object each
SPEC_TOKEN_LENGTH = 200
SHAPE_COMMENT_LENGTH = 200

# How deep nested values are walked.
ARGUMENT_DEPTH = 12  # the arguments of an op
ITEM_DEPTH = 8  # an item of a dataset
HELD_ARRAY_DEPTH = 3  # an object that a pass has changed, to tell whether it holds a tensor
WIDENING_DEPTH = 8  # the values of two iterations, to compare them
FORMULA_DEPTH = 12  # arithmetic on unknowns, to read it as a size

# Calls of the standard library that we really make. Past these, the result is unknown.
STDLIB_COUNT = 300  # given to `ljust`, `factorial` and the like
REGEX_LENGTH = 400  # of a pattern, and of the text that it is matched with
REGEX_STEPS = 10**9  # estimated for the worst case
NUMBER_LENGTH = 1_000  # of a text that is converted to a number
ENDLESS_ITEMS = 64  # listed from an endless iterator, for a `zip` with something finite
PATH_LENGTH = 1_000

# Memoization of calls.
MEMO_OBJECTS = 20_000  # reachable from one call
MEMO_VALUES = 2_000  # in its arguments, or in its result
MEMO_ENTRIES = 4  # kept for the same arguments
MEMO_MISSES = 4  # calls in a row that are recorded and never reused

# Searches back through the values that a value was computed from. Each counts values.
PROVENANCE_SEARCH = 10_000  # for where a size came from
ANCESTOR_SEARCH = 2_000  # for all of them, as when a condition may guard against a conflict
COVERAGE_SEARCH = 2_000  # for where a shape was lost
LINEAGE_SEARCH = 32  # for the op that gave a tensor its elements
DETACHED_SEARCH = 8  # for where a number left the graph; for a tensor, its square
BROADCAST_SEARCH = 32  # for the broadcast behind a reduction
RANGE_SEARCH = 8  # for the range of a tensor's elements
SOFTMAX_SEARCH = 8  # for the softmax or norm behind an op
