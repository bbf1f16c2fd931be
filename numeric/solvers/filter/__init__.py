"""A certified filter: the exact solver's answer at the speed of floats, or no answer.

Error: none. It answers only where a proved bound shows how each result rounds. It abstains on a
result that is zero or nearly a tie, on a fit that is perfect to ten digits, on condition
numbers past about 10⁵ after centring, and on magnitudes past about 10^±(60/degree).
"""
