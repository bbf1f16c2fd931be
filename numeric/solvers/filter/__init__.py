"""A certified filter: the exact solver's answer at the speed of floats, or no answer.

Error: none. It answers only where a proved bound shows how each result rounds. It abstains on a
result that is zero or nearly a tie, on a curve with no noise at all, on condition numbers past
about 10⁴ after centring, and on magnitudes past about 10^±(60/degree).
"""

# How much of a fit is certain. RANK: that it has one answer, which the exact solver would not
# refuse. PERFECT: all of it, and with no residual, so the enclosed sums are too blunt to keep.
NOTHING, RANK, COEFFICIENTS, ALL, PERFECT = range(5)
SHIFT, PILOT, NEXT_PILOT = range(3)  # the rows of a plan
DEEP = -1  # a pilot's last place says whether it is subtracted in three floats, or in two
SIZES, COUNTS = -2, -1  # the rows that follow the Gram matrix in the totals
ROWS, ADDITIONS, LOG_WEIGHTS = range(3)  # the counts
UNWEIGHTED, WEIGHTS, SIGMA = range(3)
FIT, PLAN, ADD_ROWS, FINISH, FINISH_MOMENTS, FACTOR = range(6)  # the kernels' tasks
ADD_EDGE, ADD_ROUGHLY, EVALUATE, SQUARES = range(6, 10)  # and those that work in short blocks
BLOCK = 1024  # the most rows that are summed at once
READ_CELLS, PLACE_CELLS = -1, -2  # the tasks on a table's text
GROUP_DIGITS = 6  # A float32 holds so many exactly, and a float64 thousands of products of two.
SHORT_BLOCK = 256  # for rows that must stay in a near cache
SPARE_TERMS = 3  # the most by which a tile of products overhangs its matrix
